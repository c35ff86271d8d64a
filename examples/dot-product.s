// The loop of a dot product, for AArch64.
.Lloop:
	ldr	q1, [x0], #16
	ldr	q2, [x1], #16
	fmla	v0.4s, v1.4s, v2.4s
	subs	x2, x2, #4
	b.ne	.Lloop

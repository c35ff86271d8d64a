; The sum of the squares from 1 to n.
target triple = "aarch64-linux-gnu"

define i32 @sum(i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  %square = mul i32 %i, %i
  %more = add i32 %total, %square
  %next = add i32 %i, 1
  %done = icmp ugt i32 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret i32 %more
}

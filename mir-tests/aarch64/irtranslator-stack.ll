; RUN: llc -mtriple=arm64-apple-macos -run-pass=irtranslator %s -o - | FileCheck %s --check-prefix=DARWIN
; RUN: llc -mtriple=aarch64_be -run-pass=irtranslator %s -o - | FileCheck %s --check-prefix=BIG

; A narrow member of an aggregate takes a word, and a narrow argument only its own size. On a big-endian
; triple each lies at the end of its slot, but for the members of an array.
; DARWIN: offset: 14, size: 2,
; DARWIN: offset: 12, size: 1,
; DARWIN: offset: 8, size: 4,
; DARWIN: offset: 4, size: 4,
; DARWIN: offset: 0, size: 4,
; BIG: offset: 38, size: 2,
; BIG: offset: 31, size: 1,
; BIG: offset: 16, size: 4,
; BIG: offset: 8, size: 4,
; BIG: offset: 4, size: 4,
define void @members([8 x i64] %registers, { i8 } %struct, [2 x i16] %array, i8 %byte, i16 %half) {
  ret void
}

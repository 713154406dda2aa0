; Branches, loops and calls.

; A loop holds in another lane order, for any number of rounds.
; verdict: proved
define <2 x i32> @src_relaid(<2 x i32> %v, i32 %n) {
entry:
  %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi <2 x i32> [ %s, %entry ], [ %new, %loop ]
  %new = mul nsw <2 x i32> %acc, <i32 3, i32 5>
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = shufflevector <2 x i32> %new, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i32> %r
}

define <2 x i32> @tgt_relaid(<2 x i32> %v, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi <2 x i32> [ %v, %entry ], [ %new, %loop ]
  %new = mul <2 x i32> %acc, <i32 5, i32 3>
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret <2 x i32> %new
}

; If its constants follow.
; verdict: wrong
define <2 x i32> @src_constants(<2 x i32> %v, i32 %n) {
entry:
  %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi <2 x i32> [ %s, %entry ], [ %new, %loop ]
  %new = mul <2 x i32> %acc, <i32 3, i32 5>
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = shufflevector <2 x i32> %new, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i32> %r
}

define <2 x i32> @tgt_constants(<2 x i32> %v, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi <2 x i32> [ %v, %entry ], [ %new, %loop ]
  %new = mul <2 x i32> %acc, <i32 3, i32 5>
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret <2 x i32> %new
}

; Poison is carried round the loop.
; verdict: wrong
define <2 x i32> @src_late_poison(<2 x i32> %v, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi <2 x i32> [ %v, %entry ], [ %new, %loop ]
  %new = mul <2 x i32> %acc, <i32 3, i32 5>
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret <2 x i32> %new
}

define <2 x i32> @tgt_late_poison(<2 x i32> %v, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi <2 x i32> [ %v, %entry ], [ %new, %loop ]
  %new = mul nsw <2 x i32> %acc, <i32 3, i32 5>
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret <2 x i32> %new
}

; A lane that starts as poison may start as anything.
; verdict: proved
define <2 x i32> @src_poison_start(<2 x i32> %v, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi <2 x i32> [ <i32 poison, i32 1>, %entry ], [ %new, %loop ]
  %new = shufflevector <2 x i32> %acc, <2 x i32> %v, <2 x i32> <i32 1, i32 2>
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret <2 x i32> %new
}

define <2 x i32> @tgt_poison_start(<2 x i32> %v, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %acc = phi <2 x i32> [ <i32 9, i32 1>, %entry ], [ %new, %loop ]
  %new = shufflevector <2 x i32> %acc, <2 x i32> %v, <2 x i32> <i32 1, i32 2>
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret <2 x i32> %new
}

; A branch may become a select.
; verdict: proved
define i32 @src_if_converted(i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %then, label %join
then:
  %q = add i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %q, %then ], [ %x, %0 ]
  ret i32 %r
}

define i32 @tgt_if_converted(i1 %c, i32 %x, i32 %y) {
  %q = add i32 %x, %y
  %r = select i1 %c, i32 %q, i32 %x
  ret i32 %r
}

; But a division may not leave its branch.
; verdict: wrong
define i32 @src_hoisted(i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %then, label %join
then:
  %q = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %q, %then ], [ %x, %0 ]
  ret i32 %r
}

define i32 @tgt_hoisted(i1 %c, i32 %x, i32 %y) {
  %q = udiv i32 %x, %y
  %r = select i1 %c, i32 %q, i32 %x
  ret i32 %r
}

; Nor a select become a branch.
; verdict: wrong
define i32 @src_branch_on_poison(i1 %c, i32 %x, i32 %y) {
  %q = add i32 %x, %y
  %r = select i1 %c, i32 %q, i32 %x
  ret i32 %r
}

define i32 @tgt_branch_on_poison(i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %then, label %join
then:
  %q = add i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %q, %then ], [ %x, %0 ]
  ret i32 %r
}

; Matching calls are one unknown function.
; verdict: proved
define <2 x i32> @src_around_call(<2 x i32> %v) {
  %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %t = shufflevector <2 x i32> %s, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %r = call <2 x i32> @unknown(<2 x i32> %t)
  ret <2 x i32> %r
}

define <2 x i32> @tgt_around_call(<2 x i32> %v) {
  %r = call <2 x i32> @unknown(<2 x i32> %v)
  ret <2 x i32> %r
}

; A lanewise call is one unknown function in every lane.
; verdict: proved
define <2 x float> @src_lanewise_call(<2 x float> %v) {
  %s = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %c = call <2 x float> @llvm.sin.v2f32(<2 x float> %s)
  %r = shufflevector <2 x float> %c, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x float> %r
}

define <2 x float> @tgt_lanewise_call(<2 x float> %v) {
  %r = call <2 x float> @llvm.sin.v2f32(<2 x float> %v)
  ret <2 x float> %r
}

; Of that lane alone.
; verdict: unknown
define <2 x float> @src_other_lane(<2 x float> %v) {
  %s = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %r = call <2 x float> @llvm.sin.v2f32(<2 x float> %s)
  ret <2 x float> %r
}

define <2 x float> @tgt_other_lane(<2 x float> %v) {
  %r = call <2 x float> @llvm.sin.v2f32(<2 x float> %v)
  ret <2 x float> %r
}

; Nothing is known of it on other arguments.
; verdict: unknown
define <2 x i32> @src_other_argument(<2 x i32> %v) {
  %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %r = call <2 x i32> @unknown(<2 x i32> %s)
  ret <2 x i32> %r
}

define <2 x i32> @tgt_other_argument(<2 x i32> %v) {
  %r = call <2 x i32> @unknown(<2 x i32> %v)
  ret <2 x i32> %r
}

; It may write memory.
; verdict: unknown
define i32 @src_across_call(ptr %p) {
  call void @effect()
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt_across_call(ptr %p) {
  %r = load i32, ptr %p
  call void @effect()
  ret i32 %r
}

; And it may not return.
; verdict: unknown
define i32 @src_before_call(i32 %x) {
  call void @effect()
  %r = udiv i32 1, %x
  ret i32 %r
}

define i32 @tgt_before_call(i32 %x) {
  %r = udiv i32 1, %x
  call void @effect()
  ret i32 %r
}

; A run that does not end shows nothing.
; verdict: unknown
define i32 @src_endless(i32 %x) {
  ret i32 %x
}

define i32 @tgt_endless(i32 %x) {
  br label %spin
spin:
  br label %spin
}

declare <2 x i32> @unknown(<2 x i32>)
declare void @effect()

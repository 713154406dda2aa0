; Blocks, loops and the values that cross them.

define i32 @switch_with_a_table(i8 %n, i32 %a) {
entry:
  %small = and i8 %n, 7
  switch i8 %small, label %other [ i8 0, label %join  i8 1, label %double  i8 2, label %join  i8 3, label %double  i8 6, label %join ]
double:
  %twice = shl i32 %a, 1
  br label %join
other:
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %a, %entry ], [ %a, %entry ], [ %twice, %double ], [ 9, %other ]
  ret i32 %r
}

define i8 @switch_on_a_long(i128 %n) {
entry:
  switch i128 %n, label %other [ i128 -1, label %ones  i128 0, label %zero ]
ones:
  ret i8 1
zero:
  ret i8 2
other:
  ret i8 3
}

; The two arms make their masks at different widths.
define <4 x i16> @masks_meet(i1 %which, <4 x i8> %a, <4 x double> %b, <4 x i16> %c) {
entry:
  br i1 %which, label %bytes, label %doubles
bytes:
  %narrow = icmp ugt <4 x i8> %a, splat (i8 9)
  br label %join
doubles:
  %wide = fcmp ult <4 x double> %b, zeroinitializer
  br label %join
join:
  %mask = phi <4 x i1> [ %narrow, %bytes ], [ %wide, %doubles ]
  %r = select <4 x i1> %mask, <4 x i16> %c, <4 x i16> splat (i16 7)
  ret <4 x i16> %r
}

define { i5, <3 x float> } @phis_swap({ i5, <3 x float> } %a, { i5, <3 x float> } %b, i2 %rounds) {
entry:
  br label %loop
loop:
  %i = phi i2 [ 0, %entry ], [ %next, %loop ]
  %x = phi { i5, <3 x float> } [ %a, %entry ], [ %y, %loop ]
  %y = phi { i5, <3 x float> } [ %b, %entry ], [ %x, %loop ]
  %next = add i2 %i, 1
  %done = icmp eq i2 %i, %rounds
  br i1 %done, label %exit, label %loop
exit:
  ret { i5, <3 x float> } %x
}

; Neither the division nor the load may leave the branch that guards it.
define i32 @guards_hold(i32 %a, i32 %b, ptr noalias %p, i2 %rounds) {
entry:
  br label %loop
loop:
  %i = phi i2 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %new, %latch ]
  %zero = icmp eq i32 %b, 0
  br i1 %zero, label %latch, label %divide
divide:
  %quotient = udiv i32 %a, %b
  %loaded = load i32, ptr %p
  %both = add i32 %quotient, %loaded
  br label %latch
latch:
  %term = phi i32 [ 1, %loop ], [ %both, %divide ]
  %new = add i32 %sum, %term
  %next = add i2 %i, 1
  %done = icmp eq i2 %i, %rounds
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %new
}

; The accumulator cancels, so only the last round shows.
define <2 x i64> @only_the_last_round(<2 x i64> %start, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 1, %entry ], [ %next, %loop ]
  %carried = phi <2 x i64> [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr <2 x i64>, ptr %p, i8 %i
  %x = load <2 x i64>, ptr %at, align 1
  %more = add <2 x i64> %carried, %x
  %less = sub <2 x i64> %x, %carried
  %new = add <2 x i64> %more, %less
  %next = add i8 %i, 3
  %again = icmp ne i8 %next, 13
  br i1 %again, label %loop, label %exit
exit:
  ret <2 x i64> %new
}

define i32 @unreachable_blocks_may_hold_anything(i32 %a) {
entry:
  br label %exit
dead:
  %self = add i32 %self, 1
  br label %exit
exit:
  %r = phi i32 [ %a, %entry ], [ %self, %dead ]
  ret i32 %r
}

; A catchswitch leaves no room in its block, and nor does the invoke that a bitcast reads.

declare <4 x i32> @g()
declare void @h()
declare i32 @__CxxFrameHandler3(...)
declare void @use(<4 x float>)

; reachable: 0 lane moves
define <4 x i32> @bitcast_for_a_phi(<4 x i32> %a) personality ptr @__CxxFrameHandler3 {
entry:
  %v = invoke <4 x i32> @g() to label %next unwind label %clean
next:
  %b = bitcast <4 x i32> %v to <4 x float>
  invoke void @h() to label %out unwind label %cs
cs:
  %t = catchswitch within none [label %catch] unwind label %clean
catch:
  %p = catchpad within %t [ptr null, i32 64, ptr null]
  catchret from %p to label %out
clean:
  %x = phi <4 x float> [ zeroinitializer, %entry ], [ %b, %cs ]
  %c = cleanuppad within none []
  call void @use(<4 x float> %x) [ "funclet"(token %c) ]
  cleanupret from %c unwind to caller
out:
  %r1 = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r2 = shufflevector <4 x i32> %r1, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r2
}

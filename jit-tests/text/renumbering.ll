; Removing numbered values renumbers the blocks, which are also named from outside their function.

@targets = constant [2 x ptr] [ptr blockaddress(@dispatch, %6), ptr blockaddress(@dispatch, %done)]
@counter = global i32 0

define ptr @elsewhere() {
  ret ptr blockaddress(@dispatch, %6)
}

; reachable: 0 lane moves
define <4 x i32> @dispatch(<4 x i32> %0, ptr %1) {
  %3 = shufflevector <4 x i32> %0, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %4 = mul <4 x i32> %3, %3
  %5 = shufflevector <4 x i32> %4, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  indirectbr ptr %1, [label %6, label %done]

6:                                                ; preds = %2
  ; A comment above stays,
  store ptr blockaddress(@dispatch, %6), ptr @counter ; and so does one beside.
  store i32 1, ptr @counter
  br label %done

done:                                             ; preds = %6, %2
  ret <4 x i32> %5

  uselistorder <4 x i32> %3, { 1, 0 }
}

uselistorder ptr @counter, { 1, 0 }

; Takes the place of numba's array memory routines, which are atomic and opaque to the optimiser.
; No array here is shared between threads.

; Reference count, destructor, its argument, data, size and allocator, as numba lays them out.
%MemInfo = type { i64, ptr, ptr, ptr, i64, ptr }

declare ptr @malloc(i64)
declare void @free(ptr)

define ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %alignment) alwaysinline {
  %total = add i64 %size, 48
  %info = call ptr @malloc(i64 %total)
  %failed = icmp eq ptr %info, null
  br i1 %failed, label %done, label %fill
fill:
  %data = getelementptr %MemInfo, ptr %info, i64 1
  %counted = insertvalue %MemInfo { i64 1, ptr null, ptr null, ptr null, i64 0, ptr null }, ptr %data, 3
  %sized = insertvalue %MemInfo %counted, i64 %size, 4
  store %MemInfo %sized, ptr %info
  br label %done
done:
  ret ptr %info
}

define void @NRT_incref(ptr %info) alwaysinline {
  %borrowed = icmp eq ptr %info, null
  br i1 %borrowed, label %done, label %count
count:
  %old = load i64, ptr %info
  %new = add i64 %old, 1
  store i64 %new, ptr %info
  br label %done
done:
  ret void
}

define void @NRT_decref(ptr %info) alwaysinline {
  %borrowed = icmp eq ptr %info, null
  br i1 %borrowed, label %done, label %count
count:
  %old = load i64, ptr %info
  %new = sub i64 %old, 1
  store i64 %new, ptr %info
  %unused = icmp eq i64 %new, 0
  br i1 %unused, label %release, label %done
release:
  call void @free(ptr %info)
  br label %done
done:
  ret void
}

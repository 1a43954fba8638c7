; What is linked into every model: nutpie's C interface, and memory for numba's arrays.

; A numba function takes places for its result and its exception first, and returns a status.
declare i32 @numba.prepare(ptr, ptr, ptr, ptr, ptr)
declare i32 @numba.density(ptr, ptr, ptr, ptr, ptr)
declare i32 @numba.draw(ptr, ptr, ptr, ptr, ptr)

define i32 @prepare(i64 %size, ptr %room, ptr %out, ptr %result, ptr %table) {
  %exception = alloca ptr
  %status = call i32 @numba.prepare(ptr %result, ptr %exception, ptr %room, ptr %out, ptr %table)
  ret i32 %status
}

; nutpie takes a positive status for a divergence.
define i32 @density(i64 %size, ptr %position, ptr %gradient, ptr %result, ptr %table) {
  %exception = alloca ptr
  %status = call i32 @numba.density(ptr %result, ptr %exception, ptr %position, ptr %gradient, ptr %table)
  %raised = icmp ne i32 %status, 0
  %value = load double, ptr %result
  %zero = fsub double %value, %value
  %not_finite = fcmp uno double %zero, %zero
  %failed = or i1 %raised, %not_finite
  %code = zext i1 %failed to i32
  ret i32 %code
}

define i32 @draw(i64 %size, i64 %out_size, ptr %position, ptr %out, ptr %table) {
  %result = alloca ptr
  %exception = alloca ptr
  call i32 @numba.draw(ptr %result, ptr %exception, ptr %position, ptr %out, ptr %table)
  ret i32 0
}

; Numba's own memory routines are atomic, and hidden from the optimiser. These need not be, since
; no array that they allocate passes between threads.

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

define ptr @NRT_Allocate(i64 %size) alwaysinline {
  %memory = call ptr @malloc(i64 %size)
  ret ptr %memory
}

define void @NRT_Free(ptr %memory) alwaysinline {
  call void @free(ptr %memory)
  ret void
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
  %slot = getelementptr %MemInfo, ptr %info, i64 0, i32 1
  %destructor = load ptr, ptr %slot
  %plain = icmp eq ptr %destructor, null
  br i1 %plain, label %free, label %destroy
destroy:
  call void @destroy(ptr %info)
  br label %free
free:
  call void @free(ptr %info)
  br label %done
done:
  ret void
}

; For the rare memory that numba's own routines allocated, such as a list's.
define void @destroy(ptr %info) cold noinline {
  %fields = load %MemInfo, ptr %info
  %destructor = extractvalue %MemInfo %fields, 1
  %argument = extractvalue %MemInfo %fields, 2
  %data = extractvalue %MemInfo %fields, 3
  %size = extractvalue %MemInfo %fields, 4
  call void %destructor(ptr %data, i64 %size, ptr %argument)
  ret void
}

; What compiled ASL needs of its surroundings. frame.py names the words of the frame and the handles.
; A result of true means that the caller must leave.

declare ptr @PyObject_CallFunction(ptr, ptr, ...)
declare void @Py_DecRef(ptr)
declare i32 @PyErr_CheckSignals()

@two_words = private constant [3 x i8] c"KK\00"

; Python gets the address of the frame too, so that LLVM knows that it may change.
define internal i1 @call_host(ptr %frame, i64 %handle) noinline cold {
    %host.at = getelementptr i64, ptr %frame, i64 1
    %host = load ptr, ptr %host.at
    %result = call ptr (ptr, ptr, ...) @PyObject_CallFunction(ptr %host, ptr @two_words, i64 %handle, ptr %frame)
    call void @Py_DecRef(ptr %result)
    %raised = icmp eq ptr %result, null
    ret i1 %raised
}

; The address of a unit, which Python loads or compiles when it is first called. Null if that fails.
define internal ptr @unit(ptr %frame, i64 %number) alwaysinline {
start:
    %table.at = getelementptr i64, ptr %frame, i64 2
    %table = load ptr, ptr %table.at
    %entry = getelementptr ptr, ptr %table, i64 %number
    %known = load ptr, ptr %entry
    %missing = icmp eq ptr %known, null
    br i1 %missing, label %link, label %found
found:
    ret ptr %known
link:
    %saved = getelementptr i64, ptr %frame, i64 4
    store i64 %number, ptr %saved
    call i1 @call_host(ptr %frame, i64 1)
    %linked = load ptr, ptr %entry
    ret ptr %linked
}

; Runs a compiled loop whose arguments are in the frame. Python chooses the version for the key, and chooses again
; when that version has used up its allowance of work.
define internal i1 @run_loop(ptr %frame, i64 %key, i64 %work) noinline {
start:
    %table.at = getelementptr i64, ptr %frame, i64 3
    %table = load ptr, ptr %table.at
    %mixed = mul i64 %key, u0x9E3779B97F4A7C15
    %number = lshr i64 %mixed, 52
    %entry = getelementptr [4 x i64], ptr %table, i64 %number
    %code.at = getelementptr i64, ptr %entry, i64 1
    %allowance.at = getelementptr i64, ptr %entry, i64 2
    %present = load i64, ptr %entry
    %allowance = load i64, ptr %allowance.at
    %left = sub i64 %allowance, %work
    store i64 %left, ptr %allowance.at
    %is_other = icmp ne i64 %present, %key
    %is_spent = icmp slt i64 %left, 0
    %must_choose = or i1 %is_other, %is_spent
    br i1 %must_choose, label %choose, label %listen
choose:
    %saved = getelementptr i64, ptr %frame, i64 4
    %saved.1 = getelementptr i64, ptr %frame, i64 5
    %saved.2 = getelementptr i64, ptr %frame, i64 6
    store i64 %key, ptr %saved
    store i64 %work, ptr %saved.1
    store i64 %number, ptr %saved.2
    %refused = call i1 @call_host(ptr %frame, i64 2)
    br i1 %refused, label %leave, label %listen
listen:
    %signal = call i32 @PyErr_CheckSignals()
    %interrupted = icmp ne i32 %signal, 0
    br i1 %interrupted, label %leave, label %run
run:
    %code = load ptr, ptr %code.at
    %status = call i32 %code(ptr %frame)
    %failed = icmp ne i32 %status, 0
    ret i1 %failed
leave:
    ret i1 true
}

; Runs the routine, of no arguments and no results, that is at an address.
define internal i1 @run_address(ptr %frame, i64 %address) alwaysinline {
    %code = inttoptr i64 %address to ptr
    %outcome = call {i1} %code(ptr %frame)
    %failed = extractvalue {i1} %outcome, 0
    ret i1 %failed
}

define internal i1 @prefetch(ptr %frame, i64 %address) alwaysinline {
    %place = inttoptr i64 %address to ptr
    call void @llvm.prefetch.p0(ptr %place, i32 0, i32 3, i32 1)
    ret i1 false
}

define internal i1 @move(ptr %frame, i64 %target, i64 %source, i64 %bytes) alwaysinline {
    %to = inttoptr i64 %target to ptr
    %from = inttoptr i64 %source to ptr
    call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false)
    ret i1 false
}

; Stores constants in the frame. The table has the number of a word and then its value, and ends with a 0.
define internal i1 @store_constants(ptr %frame, i64 %address) noinline {
start:
    %table = inttoptr i64 %address to ptr
    br label %look
look:
    %pair = phi ptr [%table, %start], [%next, %store]
    %word = load i64, ptr %pair
    %is_end = icmp eq i64 %word, 0
    br i1 %is_end, label %done, label %store
store:
    %value.at = getelementptr i64, ptr %pair, i64 1
    %value = load i64, ptr %value.at
    %place = getelementptr i64, ptr %frame, i64 %word
    store i64 %value, ptr %place
    %next = getelementptr i64, ptr %pair, i64 2
    br label %look
done:
    ret i1 false
}

// The PTO tile ISA, release $release, as `ptoref export tablegen` wrote it.
//
// llvm-tblgen reads this file on its own. To use it in a backend:
//
//     include "llvm/Target/Target.td"
//     #define PTO_IN_LLVM
//     include "this file"
//
// PTO_NO_INSTRUCTIONS and PTO_NO_INTRINSICS each leave out one half.

#ifndef PTO_IN_LLVM
// Stand-ins for what this file uses of LLVM's classes.
class ValueType;
def i64 : ValueType;
def untyped : ValueType;
def add;
def ins;
def outs;
class Register<string name> {
  string Namespace = "";
  string AsmName = name;
  bits<16> HWEncoding = 0;
}
class RegisterClass<string namespace, list<ValueType> types, int alignment, dag members> {
  string Namespace = namespace;
  list<ValueType> RegTypes = types;
  int Alignment = alignment;
  dag MemberList = members;
  int Size = 0;
  bit isAllocatable = 1;
}
class Operand<ValueType type> {
  ValueType Type = type;
  string DecoderMethod = "";
}
class Instruction {
  string Namespace = "";
  string DecoderNamespace = "";
  int Size = 0;
  dag OutOperandList;
  dag InOperandList;
  string AsmString = "";
  bit hasSideEffects = ?;
  bit mayLoad = ?;
  bit mayStore = ?;
}
class LLVMType;
def llvm_anyvector_ty : LLVMType;
def llvm_i32_ty : LLVMType;
def llvm_i64_ty : LLVMType;
def llvm_ptr_ty : LLVMType;
class IntrinsicProperty;
def IntrNoMem : IntrinsicProperty;
class ArgIndex<int index> { int Value = index; }
class ImmArg<ArgIndex index> : IntrinsicProperty { int ArgNo = index.Value; }
class Intrinsic<list<LLVMType> results, list<LLVMType> parameters, list<IntrinsicProperty> properties> {
  string TargetPrefix = "";
  list<LLVMType> RetTypes = results;
  list<LLVMType> ParamTypes = parameters;
  list<IntrinsicProperty> IntrProperties = properties;
}
#endif

#ifndef PTO_NO_INSTRUCTIONS
class PTORegister<string name, bits<16> encoding> : Register<name> {
  let Namespace = "PTO";
  let HWEncoding = encoding;
}

class PTORegisterClass<ValueType type, bit allocatable, dag members> : RegisterClass<"PTO", [type], 64, members> {
  let Size = 64;
  let isAllocatable = allocatable;
}

class PTOImmediate<bit signed, int width> : Operand<i64> {
  bit Signed = signed;
  int Width = width;
  let DecoderMethod = !if(signed, "decodeSImmOperand<", "decodeUImmOperand<") # width # ">";
}

// The catalogs do not say what an instruction does, so each is taken to do anything.
class PTOInstruction<string form, int size, dag results, dag operands, string text> : Instruction {
  let Namespace = "PTO";
  let Size = size;
  let OutOperandList = results;
  let InOperandList = operands;
  let AsmString = text;
  let hasSideEffects = 1;
  let mayLoad = 1;
  let mayStore = 1;
  bits<64> SoftFail = 0;
  string FormName = form;          // its name in ptoref's encodings
  list<string> SyntaxTemplates;    // its exact spellings
  list<string> FieldRules = [];    // the values that fields may hold, where not all are legal
  bit AlwaysFaults = 0;
}

$registers

$operands

$instructions
#endif

#ifndef PTO_NO_INTRINSICS
class PTOIntrinsic<list<LLVMType> results, list<LLVMType> parameters, list<IntrinsicProperty> properties>
    : Intrinsic<results, parameters, properties> {
  let TargetPrefix = "pto";
  string TileOperation;
  string Engine;
  string BlockStart;               // the instruction that starts its block
  int Selector;                    // 32 * Mode + Function
  list<string> ParameterNames;
}

$intrinsics
#endif

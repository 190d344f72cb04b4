"""The sizes beyond which ASL source is refused."""

MAX_FILE_BYTES = 64 << 20
MAX_NESTING = 90  # of expressions, types and statements
MAX_CHAIN = 1500  # operands in one run of operators, or arms of one conditional expression
MAX_WIDTH = 1 << 24  # bits in a bit vector, a shift or a translation-time integer
MAX_LENGTH = 1 << 24  # elements in an array, or in all the arrays of a variable that are updated in place
MAX_BUFFER_LENGTH = 1 << 32  # elements in a global array of bits(N <= 64) that is only ever indexed
MIN_BUFFER_LENGTH = 4097
MAX_TYPE_PARTS = 20_000  # fields and items in a record or tuple, with those inside them
MAX_STRING = 1 << 20  # characters in a string that is built at translation time
MAX_CONSTANT_STEPS = 2_000_000  # statements run to evaluate one constant
MAX_REPORTED = 50  # errors in one report

from ..engine.leaf_table cimport NONZERO
from ..engine.space cimport Operand
from ..produce.evaluator cimport Evaluator
from ..produce.program cimport Instruction
from ..produce.scan cimport Scan


cdef inline const Operand* flags_of(Scan scan) noexcept:
    """The operand whose nonzero bytes are the hits, if the scan is as simple as that; else NULL."""
    cdef const Instruction* test
    if type(scan) is not Evaluator or (<Evaluator>scan).program.length != 2:
        return NULL
    test = (<Evaluator>scan).only_test()
    if test == NULL or test.detail.predicate != NONZERO or scan.operands[0].width != 1:
        return NULL
    return scan.operands

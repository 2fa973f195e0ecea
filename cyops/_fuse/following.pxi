# Following a call: Python is handed a fused twin of the callee in its place, and so no frame comes
# between. `following.py` says whose code a function is, and rewrites it.

cdef extern from *:
    """
    #define has_attributes(function) (((PyFunctionObject *)(function))->func_dict != NULL)
    #define new_of(kind) (((PyTypeObject *)(kind))->tp_new)
    #define is_usual_class(x) (Py_TYPE(x)->tp_call == PyType_Type.tp_call && new_of(x))
    #define makes_bare_object(kind) (new_of(kind) == PyBaseObject_Type.tp_new)
    #define new_instance(kind, args, kwargs) new_of(kind)((PyTypeObject *)(kind), args, kwargs)
    """
    bint has_attributes(object function)
    bint is_usual_class(object value)  # calling it calls `__new__`, and then `__init__`
    bint makes_bare_object(object kind)
    object new_instance(object kind, tuple args, dict kwargs)

cdef enum:
    MOST_LAYERS = 8  # of methods, partials and wrappers around a function

cdef Threshold FOLLOWING = as_threshold(costs.FOLLOWING)
cdef Threshold FOLLOWING_CHECKS = as_threshold(costs.FOLLOWING_CHECKS)

cpdef enum Origin:
    OWN  # followed always
    INSTALLED  # followed when it is handed a large array
    CHECKING  # the same, but by default the array must be larger
    EXCLUDED


@cython.final
cdef class Callee:
    """What is known of some code that fused code has called. It never changes: threads share it."""

    cdef readonly Origin origin
    cdef readonly object watcher  # which removes this when the code goes
    cdef str reason  # why it is not followed, once that is known
    cdef object code  # of the twin, once that is made
    cdef Gate gate  # of that code

    def __cinit__(self, Origin origin, watcher, str reason="", code=None, Gate gate=None):
        self.origin, self.watcher, self.reason = origin, watcher, reason
        self.code, self.gate = code, gate


@cython.final
cdef class Constructor:
    """Stands for a class, whose `__init__` Python would look up itself."""

    cdef Gate gate
    cdef object kind, initialise

    def __getattribute__(self, name):
        """Python names the callee in some of its errors."""
        return getattr(self.kind, name)

    def __call__(self, /, *args, **kwargs):
        if makes_bare_object(self.kind):
            made = object.__new__(self.kind)
        else:
            self.gate.settle()
            args = tuple([self.gate.materialised(each) for each in args])
            kwargs = {name: self.gate.materialised(each) for name, each in kwargs.items()}
            made = new_instance(self.kind, args, kwargs)
        if not PyObject_TypeCheck(made, <PyTypeObject*>self.kind):
            return made
        initialise = self.initialise if type(made) is self.kind else type(made).__init__
        # Cython's own call would count against the depth of recursion.
        result = self.gate.materialised(PyObject_Call(initialise, (made, *args), kwargs))
        if result is not None:
            kind = Py_TYPE(<PyObject*>result).tp_name.decode()
            raise TypeError(f"__init__() should return None, not '{kind}'")
        return made


cdef object function_in(object callee, list bound):
    """The function that a call would run, if any. `bound` gains the arguments that it would add."""
    cdef void* method
    for _ in range(MOST_LAYERS):
        if type(callee) is FunctionType:
            return callee
        if type(callee) is MethodType:
            bound.append(callee.__self__)
            callee = callee.__func__
        elif type(callee) is partial:
            bound += [*callee.args, callee.keywords]
            callee = callee.func
        else:
            method = method_called_for(callee)
            return <object>method if method and type(<object>method) is FunctionType else None


cdef inline void* method_called_for(object callee) noexcept:
    if is_usual_class(callee):
        return class_attribute(callee, "__init__")
    return type_attribute(callee, "__call__")


cdef object calling(Gate gate, object twin, object callee):
    """As the callee, with the twin in place of its function."""
    cdef Constructor constructor
    if type(callee) is FunctionType:
        return twin
    if type(callee) is MethodType:
        return MethodType(calling(gate, twin, callee.__func__), callee.__self__)
    if type(callee) is partial:
        return partial(calling(gate, twin, callee.func), *callee.args, **callee.keywords)
    if not is_usual_class(callee):
        return MethodType(twin, callee)
    constructor = Constructor.__new__(Constructor)
    constructor.gate, constructor.kind, constructor.initialise = gate, callee, twin
    return constructor


cdef object twin_of(object function, object code):
    """It lasts for one call, so the function may change between any two, and is not kept alive."""
    names, cells = function.__globals__, function.__closure__
    twin = FunctionType(code, names, None, function.__defaults__, cells)
    twin.__kwdefaults__, twin.__qualname__ = function.__kwdefaults__, function.__qualname__
    return twin if twin.__builtins__ is function.__builtins__ else None


cdef inline tuple key_of(Gate gate, object function):
    return <size_t>PyFunction_GetCode(function), gate.min_size, gate.package


cdef Callee callee_of(Gate gate, object function):
    known = following().CALLEES.get(key_of(gate, function))
    return known or following().new_callee(gate, function, key_of(gate, function))


cdef Origin origin_of(Gate gate, object function, Callee callee) except *:
    """A wrapper from elsewhere counts as what it wraps."""
    if callee.origin == OWN or not (has_attributes(function) and "__wrapped__" in vars(function)):
        return callee.origin
    inner = following().wrapped_by(function)
    return callee.origin if inner is None else min(callee.origin, callee_of(gate, inner).origin)


cdef object followed(Gate gate, object callee, tuple arguments):
    """What to call in the callee's place, or None."""
    cdef list bound = []
    function = function_in(callee, bound)
    if function is None:
        return None
    cdef Callee known = callee_of(gate, function)
    cdef Origin origin = origin_of(gate, function, known)
    if origin == EXCLUDED or known.reason:
        return None
    arguments = (*bound, *arguments)
    cdef Threshold* least = &FOLLOWING if origin == INSTALLED else &FOLLOWING_CHECKS
    # Inside a package that has been worth entering, the parts of an array are worth it too.
    least = &LOWEST if origin == gate.origin else least
    if origin != OWN and not gate.holds_large(arguments, 3, least):
        return None
    if has_deferred():  # which plain code would have computed
        if loses_patience():
            gate.settle()
    elif known.gate is not None and known.gate.is_cold_for(arguments):
        return None
    if known.code is None:
        known = following().rewrite(gate, function, key_of(gate, function), known)
    twin = None if known.code is None else twin_of(function, known.code)
    return None if twin is None else calling(gate, twin, callee)

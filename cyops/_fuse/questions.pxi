# What a fused function asks at each operator, index and call, as `(x, y) in question`.
#
# True means that cyops has made the step. Otherwise Python makes it, as the user wrote it. Unlike a
# call, `in` lets no signal handler or other thread run before the function has taken what is
# handed over.

@cython.final
cdef class Fallback:
    """The word that a step is left to Python. `explain` shows the reason, if there is one."""

    cdef readonly str reason
    cdef readonly bint is_harmless  # results may stay deferred meanwhile

    def __cinit__(self, str reason not None, bint is_harmless):
        self.reason, self.is_harmless = reason, is_harmless


cdef inline bint is_scalar_step(object result) except -1:
    return is_deferred_scalar(result) and (<Placeholder>result).node.primitive == SCALAR


cdef class Question:
    cdef Gate gate
    cdef readonly object detail
    cdef Threshold least  # of an operator. Until that is looked up, it is the lowest
    cdef object threshold
    cdef int64_t deferred_scalar_at  # by `n_asked`

    def __cinit__(self, Gate gate not None, detail, *_):
        self.gate, self.detail, self.least = gate, detail, LOWEST

    def __reduce__(self):
        return type(self), (self.gate, self.detail)

    cdef bint is_trivial(self, tuple operands) except -1:
        """Whether `steps.py` need not be asked."""
        raise NotImplementedError

    cdef object consult(self, tuple operands):
        """The step's result, or a `Fallback`."""
        raise NotImplementedError

    cdef tuple as_call(self, tuple operands):
        """The step as a function, its arguments and its keywords."""
        return self.detail, operands, {}

    cdef object for_python(self, operand, Fallback fallback):
        return self.gate.materialised(operand)

    cdef tuple arranged(self, tuple operands):
        return operands

    cdef bint looks_up_threshold(self) except -1:
        """Whether it has done so just now."""
        if self.threshold is not None:
            return False
        known = self.gate.known_threshold(self.detail) or costs.COSTLY
        self.least, self.threshold = as_threshold(known), known
        return True

    cdef bint follows(self, tuple operands) except -1:
        """Whether it has handed over a call of a twin."""
        return False

    def __contains__(self, tuple given not None):
        global n_asked
        n_asked += 1
        given = self.arranged(given)
        cdef tuple operands = all_current(given)
        if self.follows(operands):
            return False
        if self.is_trivial(operands) or (self.looks_up_threshold() and self.is_trivial(operands)):
            hand_over(operands)
            return False
        operands = None  # `consult` may count the references to them
        result = self.consult_consuming(given)
        if type(result) is Fallback:
            operands = tuple([self.for_python(operand, <Fallback>result) for operand in given])
            if loses_patience() or not (<Fallback>result).is_harmless:
                self.gate.settle()
            note = self.note_for(operands, <Fallback>result)
            if note is None:
                hand_over(operands)
                return False
            result = self.make(operands, note)
        elif is_scalar_step(current_value(result)):
            if last_taken < self.deferred_scalar_at < n_asked:  # it is in a loop over scalars
                self.gate.settle()
            self.deferred_scalar_at = n_asked
        elif type(result) is not int and type(result) is not bool:  # as `len` and `isinstance` give
            note_taken()
        elif loses_patience():
            self.gate.settle()
        hand_over((result,))
        return True

    cdef object consult_consuming(self, tuple operands):
        """Meanwhile the planner knows that nothing later needs the operands without a name."""
        cdef list consumed = [x for x in deferred_among(operands) if not (<Placeholder>x).n_names]
        cdef Placeholder result
        for result in consumed:
            result.is_consumed = True
        try:
            return self.consult(operands)
        finally:
            for result in consumed:
                result.is_consumed = False

    cdef object note_for(self, tuple operands, Fallback fallback):
        if not (fallback.reason and shared_load(&n_concerns)):
            return None
        return ask("note_for", (self.gate, fallback, *self.as_call(operands)))

    cdef object make(self, tuple operands, note):
        """`explain` must learn when a step ends, so one that it times is made here."""
        function, args, kwargs = self.as_call(operands)
        result = None
        try:
            result = function(*args, **kwargs)
        finally:
            note(result)
        return result


cdef inline bint may_be_temporary(tuple operands, Py_ssize_t at) noexcept:
    """Whether NumPy may write the plain function's result over this operand."""
    cdef PyObject* operand = PyTuple_GET_ITEM(operands, at)
    if is_placeholder(<object>operand):
        return not (<Placeholder>operand).named_by
    return reference_count(operand) == 1


cdef inline bint frees_memory(tuple operands, Py_ssize_t at) noexcept:
    """Whether an operand is an array whose memory nothing else holds. It decides only the speed."""
    cdef PyObject* array = PyTuple_GET_ITEM(operands, at)
    if reference_count(array) > 1 or type(<object>array) is not ndarray:
        return False
    return base_of(array) == NULL or reference_count(base_of(array)) == 1


@cython.final
cdef class Operator(Question):
    """Of one or two operands. The detail is its function."""

    cdef bint is_trivial(self, tuple operands) except -1:
        cdef Threshold least = self.least
        if self.threshold is LIGHT_THRESHOLD:  # NumPy makes it over a temporary in the cache
            if frees_memory(operands, 0) or frees_memory(operands, len(operands) - 1):
                least = LIGHT_IN_PLACE
        a, b = operands[0], operands[len(operands) - 1]
        cdef Size left = self.gate.size_of(a, least), right = self.gate.size_of(b, least)
        if left == LARGE or right == LARGE or self.gate.grow_large(a, b, least):
            return False
        return left == right == SMALL or not shared_load(&n_concerns)

    cdef object consult(self, tuple operands):
        temporary = [may_be_temporary(operands, at) for at in range(len(operands))]
        return ask("operate", (self.gate, self.detail, all_current(operands), temporary))

    cdef object for_python(self, operand, Fallback fallback):
        """NumPy must take for a temporary just what it would in the plain function."""
        value = self.gate.materialised(operand)
        if not (fallback.is_harmless and is_placeholder(operand) and type(value) is ndarray):
            return value
        if (<Placeholder>operand).named_by:  # whose variable holds it too
            return value
        # Beside the operand and `value`, the graph of an equal part may hold it.
        is_shared = base_of(<PyObject*>value) == NULL and reference_count(<PyObject*>value) > 2
        return value.copy("K") if is_shared else value


@cython.final
cdef class InPlace(Question):
    """Such as `a += b`. The detail is its function."""

    cdef bint is_trivial(self, tuple operands) except -1:
        a, b = operands
        cdef Size left = self.gate.size_of(a, self.least), right = self.gate.size_of(b, self.least)
        if left == LARGE or right == LARGE:
            return False
        return not shared_load(&n_concerns) or (left == right == SMALL and not is_plain_array(a))

    cdef object consult(self, tuple operands):
        return ask("in_place", (self.gate, self.detail, *all_current(operands)))


@cython.final
cdef class Item(Question):
    """`a[key]`"""

    cdef bint is_trivial(self, tuple operands) except -1:
        a, key = operands
        if stands_in(a) or stands_in(key):
            return False
        if is_plain_array(a):
            if is_simple_key(key) or self.gate.picks_little(<cnp.ndarray>a, key):
                return True
            return not (shared_load(&n_concerns) or self.gate.any_meets(operands, COSTLY))
        return not shared_load(&n_concerns) or (is_builtin(a) and is_simple_key(key))

    cdef object consult(self, tuple operands):
        return ask("item", (self.gate, *all_current(operands)))


cdef class Assignment(Question):
    """`a[key] = value`, in the order of evaluation: the value is first."""

    cdef bint is_trivial(self, tuple operands) except -1:
        _, a, key = operands
        if shared_load(&n_concerns):
            return False
        if stands_in(operands[0]) or stands_in(a) or stands_in(key):
            return False
        if not is_plain_array(a) or is_simple_key(key):
            return True
        return self.gate.picks_little(a, key) or not self.gate.any_meets((a, key), COSTLY)

    cdef object consult(self, tuple operands):
        return ask("assign", (self.gate, *all_current(operands)))

    cdef tuple as_call(self, tuple operands):
        return self.detail, (*operands[1:], operands[0]), {}


@cython.final
cdef class Update(Assignment):
    """The assignment that ends `a[key] += value`, whose value is last."""

    cdef tuple arranged(self, tuple operands):
        a, key, value = operands
        return value, a, key


cdef bint can_unpack(object value) except -1:
    if is_plain_array(value):
        return (<cnp.ndarray>value).ndim and len(value) <= MAX_AXES
    return type(value) is tuple or type(value) is list


@cython.final
cdef class Call(Question):
    """The callee is first. The detail has each argument's keyword, or else "", "*" or "**"."""

    cdef bint unpacks
    cdef bint is_named  # a variable takes its result

    def __cinit__(self, gate, tuple detail not None, bint is_named=False):
        self.unpacks, self.is_named = "*" in detail or "**" in detail, is_named

    def __reduce__(self):
        return Call, (self.gate, self.detail, self.is_named)

    cdef tuple as_call(self, tuple operands):
        """None if the arguments are for Python alone to unpack, or to refuse."""
        cdef list args = []
        cdef dict kwargs = {}
        for role, value in zip(<tuple>self.detail, operands[1:]):
            if role == "":
                args.append(value)
            elif role == "*":
                value = all_current(tuple(self.gate.spread(value))) if is_sequence(value) else value
                if not can_unpack(value):
                    return None
                args.extend(value)
            else:
                keywords = value if role == "**" else {role: value}
                if type(keywords) is not dict:
                    return None
                for name in keywords:
                    if type(name) is not str or name in kwargs:
                        return None
                kwargs.update(keywords)
        return operands[0], tuple(args), kwargs

    cdef bint follows(self, tuple operands) except -1:
        cdef Placeholder held
        if type(operands[0]) is BuiltinMethodType or type(operands[0]) is ufunc:
            return False
        arguments = operands[1:]
        if self.unpacks:  # which may run any code, but for that of a list, a tuple or a dict
            if has_deferred() and self.as_call(operands) is None:
                self.gate.settle()
            arguments = tuple([
                all_current(tuple(self.gate.spread(each))) if role == "*" and is_sequence(each)
                else each
                for role, each in zip(<tuple>self.detail, all_current(arguments))
            ])
        allow_frames(OWN_FRAMES)
        try:
            twin = followed(self.gate, operands[0], arguments)
        finally:
            allow_frames(-OWN_FRAMES)
        if twin is None:
            return False
        for held in deferred_among(operands):
            held.may_be_operand |= held.was_named
        hand_over((twin, *arguments))
        return True

    cdef bint is_trivial(self, tuple operands) except -1:
        function = operands[0]
        if function is LEN and len(operands) == 2 and not self.unpacks:
            if is_builtin(operands[1]) or is_plain_array(operands[1]):
                return True
        if shared_load(&n_concerns):
            return False
        call = self.as_call(operands) if self.unpacks else None
        if call is not None:
            operands = (function, *call[1], *call[2].values())
        owner = function.__self__ if type(function) is BuiltinMethodType else None
        if self.gate.size_of(owner, LOWEST) == LARGE:
            operands = (owner, *operands)
        cdef bint is_made = len(operands) > 1 and self.gate.makes_large(function, operands[1])
        if not (is_made or self.gate.any_meets(operands, LOWEST)):
            return True
        for operand in operands:
            if stands_in(operand):
                return False
        known = self.gate.known_threshold(function)
        if known is None or (as_threshold(known).needs_name and not self.is_named):
            return True
        return not (is_made or self.gate.any_meets(operands, as_threshold(known)))

    cdef object consult(self, tuple operands):
        call = self.as_call(all_current(operands))
        return Fallback("", False) if call is None else ask("call", (self.gate, *call))

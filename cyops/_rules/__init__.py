"""Shape and dtype rules. They see metadata alone and import no kernel.

An op's rule takes the op's arguments in the op's order. It raises whatever they deserve, and
returns the result's shape and dtype followed by the options in normal form. The op and `infer`
both call it, so they cannot disagree. The longer steps are cached, as they would otherwise
take most of a small call's time.
"""

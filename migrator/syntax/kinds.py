"""The names of the tree's kinds, operators and fields. They follow LibCST's."""

from __future__ import annotations

from enum import IntEnum, auto
from typing import Literal


class Kind(IntEnum):
    MODULE = auto()
    ATTRIBUTE = auto()
    CALL = auto()
    ARG = auto()
    SUBSCRIPT = auto()
    SLICE = auto()
    LIST = auto()
    SET = auto()
    TUPLE = auto()
    DICT = auto()
    DICT_ELEMENT = auto()
    STARRED_ELEMENT = auto()
    STARRED_DICT_ELEMENT = auto()
    LIST_COMP = auto()
    SET_COMP = auto()
    DICT_COMP = auto()
    GENERATOR_EXP = auto()
    COMP_FOR = auto()
    COMP_IF = auto()
    BINARY_OPERATION = auto()
    BOOLEAN_OPERATION = auto()
    UNARY_OPERATION = auto()
    COMPARISON = auto()
    IF_EXP = auto()
    NAMED_EXPR = auto()
    AWAIT = auto()
    YIELD = auto()
    FROM = auto()
    LAMBDA = auto()
    PARAM = auto()
    CONCATENATED_STRING = auto()
    FORMATTED_STRING = auto()
    FORMATTED_STRING_EXPRESSION = auto()
    TEMPLATED_STRING = auto()
    TEMPLATED_STRING_EXPRESSION = auto()
    EXPR = auto()
    ASSIGN = auto()
    ANN_ASSIGN = auto()
    AUG_ASSIGN = auto()
    RETURN = auto()
    RAISE = auto()
    ASSERT = auto()
    DEL = auto()
    GLOBAL = auto()
    NONLOCAL = auto()
    IMPORT = auto()
    IMPORT_FROM = auto()
    IMPORT_ALIAS = auto()
    TYPE_ALIAS = auto()
    TYPE_PARAMETERS = auto()
    TYPE_PARAM = auto()
    TYPE_VAR = auto()
    IF = auto()
    ELSE = auto()
    FOR = auto()
    WHILE = auto()
    WITH = auto()
    WITH_ITEM = auto()
    TRY = auto()
    TRY_STAR = auto()
    EXCEPT_HANDLER = auto()
    EXCEPT_STAR_HANDLER = auto()
    FINALLY = auto()
    DECORATOR = auto()
    FUNCTION_DEF = auto()
    CLASS_DEF = auto()
    MATCH = auto()
    MATCH_CASE = auto()
    MATCH_AS = auto()
    MATCH_STAR = auto()
    MATCH_LIST = auto()
    MATCH_TUPLE = auto()
    MATCH_OR = auto()
    MATCH_MAPPING = auto()
    MATCH_MAPPING_ELEMENT = auto()
    MATCH_CLASS = auto()
    MATCH_KEYWORD_ELEMENT = auto()
    NAME = auto()
    SIMPLE_STRING = auto()
    INTEGER = auto()
    FLOAT = auto()
    IMAGINARY = auto()
    FORMATTED_STRING_TEXT = auto()
    TEMPLATED_STRING_TEXT = auto()
    ELLIPSIS = auto()
    PASS = auto()
    BREAK = auto()
    CONTINUE = auto()
    IMPORT_STAR = auto()


class Op(IntEnum):
    ADD = auto()
    BIT_AND = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    DIVIDE = auto()
    FLOOR_DIVIDE = auto()
    LEFT_SHIFT = auto()
    MATRIX_MULTIPLY = auto()
    MODULO = auto()
    MULTIPLY = auto()
    POWER = auto()
    RIGHT_SHIFT = auto()
    SUBTRACT = auto()
    AND = auto()
    OR = auto()
    BIT_INVERT = auto()
    MINUS = auto()
    NOT = auto()
    PLUS = auto()
    EQUAL = auto()
    GREATER_THAN = auto()
    GREATER_THAN_EQUAL = auto()
    IN = auto()
    IS = auto()
    IS_NOT = auto()
    LESS_THAN = auto()
    LESS_THAN_EQUAL = auto()
    NOT_EQUAL = auto()
    NOT_IN = auto()
    ADD_ASSIGN = auto()
    BIT_AND_ASSIGN = auto()
    BIT_OR_ASSIGN = auto()
    BIT_XOR_ASSIGN = auto()
    DIVIDE_ASSIGN = auto()
    FLOOR_DIVIDE_ASSIGN = auto()
    LEFT_SHIFT_ASSIGN = auto()
    MATRIX_MULTIPLY_ASSIGN = auto()
    MODULO_ASSIGN = auto()
    MULTIPLY_ASSIGN = auto()
    POWER_ASSIGN = auto()
    RIGHT_SHIFT_ASSIGN = auto()
    SUBTRACT_ASSIGN = auto()


# The root's field is empty.
Field = Literal[
    "", "annotation", "args", "asname", "bases", "body", "bound", "cases", "cause", "cls",
    "comparisons", "decorator", "decorators", "default", "elements", "elt", "exc", "expression",
    "finalbody", "for_in", "format_spec", "func", "guard", "handlers", "ifs", "implicit",
    "inner_for_in", "item", "items", "iter", "key", "keywords", "kwds", "kwonly_params", "left",
    "lower", "module", "msg", "name", "names", "orelse", "param", "params", "parts", "pattern",
    "patterns", "posonly_params", "rest", "returns", "right", "slice", "star_arg", "star_kwarg",
    "step", "subject", "target", "targets", "test", "type", "type_parameters", "upper", "value",
]  # fmt: skip

FUNCTIONS = (Kind.FUNCTION_DEF, Kind.LAMBDA)
COMPREHENSIONS = (Kind.LIST_COMP, Kind.SET_COMP, Kind.DICT_COMP, Kind.GENERATOR_EXP)
COMPOUND_STATEMENTS = frozenset([
    Kind.IF, Kind.FOR, Kind.WHILE, Kind.WITH, Kind.TRY, Kind.TRY_STAR, Kind.FUNCTION_DEF,
    Kind.CLASS_DEF, Kind.MATCH,
])  # fmt: skip
STATEMENTS = COMPOUND_STATEMENTS | frozenset([
    Kind.EXPR, Kind.ASSIGN, Kind.ANN_ASSIGN, Kind.AUG_ASSIGN, Kind.RETURN, Kind.RAISE, Kind.ASSERT,
    Kind.DEL, Kind.GLOBAL, Kind.NONLOCAL, Kind.IMPORT, Kind.IMPORT_FROM, Kind.TYPE_ALIAS, Kind.PASS,
    Kind.BREAK, Kind.CONTINUE,
])  # fmt: skip

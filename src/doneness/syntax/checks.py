"""The assertions in a test, in one form for every language and assertion style."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import groupby

from tree_sitter import Node

from doneness.syntax import tree
from doneness.syntax.languages.base import Language
from doneness.syntax.tree import Words, ancestors, arguments, bare, callee, children, find, holds, part, text, words


class Strength(IntEnum):
    NONE = 0
    WEAK = 1
    """Not null, or no error."""
    PARTIAL = 2
    EXACT = 3


_ASSERTS = re.compile(
    r"(await\s+)?([\w.]+\.)?_?((debug_|prop_)?[aA]ssert\w*|expect(?!ed)\w*|Expect\w*|verify\w*|raises\w*|warns|deprecated_call)\b"
    r"|(require|is|qt|should)\.\w+|[\w.()]*\.should\b|(insta::)assert|\w+\.(Require|Assert)\(\)"
    r"|(t|tt|tap|s|suite)\.(?i:is|not|ok|true|false|truthy|falsy|like|regex|snapshot|match|same|nil|len|contains"
    r"|\w*(equal|throws|rejects|same|regex|ok|noerror)\w*)$|(deepS|s)trictEqual$|(deepE|e)qual$|ok$|throws$|rejects$"
)
_CHECKING_HELPER = re.compile(r"(self\.|this\.)?_?(check|ensure|compare|must|run_?[tT]est|test|validate)\w*!?$")
_FAILS = re.compile(r"(\w+\.(Error|Fatal)f?|\w+\.Fail(Now)?|([\w.]+\.)?fail|panic!?|unreachable!|done\.fail)$")
_NOT_A_CHECK = re.compile(r"expect\.(assertions|hasAssertions|extend|any\w*|\w+Containing|stringMatching)$")
_UNARY = re.compile(r"(?i)(^assert|true|false|ok|nil|none|null|noerror|truthy|falsy|empty)$")
_COMPARISONS = tree.kinds("== === != !== < <= > >= in is")
_WEAK = re.compile(
    r"(?i)(is ?not ?none|not ?(to ?be ?)?(null|nil|undefined)|to ?be ?defined|no ?error|does ?not ?throw|if ?error"
    r"|not (to ?)?throws?|\bexists?)\b"
)
_BUILTIN = r"(?:(?:str|int|float|bool|bytes|list|tuple|dict|set|Array|Object|String|Number|Function|\|) ?)+"
_SAYS_LITTLE = re.compile(
    rf"(?:assert|assertTrue): isinstance .* {_BUILTIN}|(?:assertIsInstance|expect toBeInstanceOf): .* {_BUILTIN}"
    rf"|assert (?:is|==): type .* {_BUILTIN}|[^:]*: (?:typeof .*|callable .*|Array \. isArray .*)|expect toBeTypeOf: .*"
    r"|[^:]*(?:>|Greater|GreaterThan): (?:len .*|.* (?:len|length|size)) 0|assert: .* is_(?:some|ok)"
)
"""Only the built-in type of a value, or that it is not empty."""
_OWN_MATCHER = re.compile(r"expect to(?!Be|Equal|Strict|Match|Contain|Have|Throw|Return|Satisfy|Include)[A-Z]\w+")
_ALWAYS_TRUE = tree.kinds("tuple generator_expression lambda arrow_function function_expression")
_FALSE = frozenset({"0", "false", "null", '"'})
_TWO_TO_TRUE = re.compile(r"""self\.assertTrue\([\w.]+\([^()]*\), (-?\d[\d.]*|["']\w*\d\w*["']|\[.*\])\)""")
"""The second argument was meant as the expected value, and is taken for a message."""
_APPROXIMATE = re.compile(r"(?i)approx|almost|close|delta|epsilon|within")
_EQUAL = re.compile(
    r"(?i)equal|\b(toBe|be|is|same|eql|assert_eq|assertIs|assertSame)\b|==|snapshot|matchobject|called_?(once_?)?with"
)
_EMPTY = re.compile(r"(?i)none|null|nil|undefined|empty|length|\blen\b|size")
_NEGATED = re.compile(r"(?i)not|_ne\b|!=|false|falsy")
_LOOSE = re.compile(
    r"(?i)greater|less|contain|\bin\b|assertIn|include|match(?!\w*snapshot|object)|regex|instance|[<>]|\bor\b|\|\|"
)
_RAISES = re.compile(r"(?i)raises|throw|rejects|warns")
_CATCHES_FAILURE = re.compile(r"(except\s*(:|[^:]*\b(Assertion|Base)?(?<![a-z])(AssertionError|Exception)\b)|catch\b)")
_SUPPRESSES = re.compile(
    r"\b(suppress|raises|assertRaises)\(.*(AssertionError|suppress\((Base)?Exception)|suppress\((Base)?Exception"
)


@dataclass(eq=False)
class Check:
    node: Node
    operands: list[list[Node]]
    verb: str
    strength: Strength = Strength.PARTIAL
    dead: str = ""
    """Why it can no longer fail the test."""
    guards: tuple[str, ...] = ()
    """The conditions under which it is left out."""

    def __post_init__(self) -> None:
        self.sides = [words(operand) for operand in self.operands]
        self.words = Words()
        for side in self.sides:
            self.words.absorb(side)
        self.strength = self._strength()
        self.negated = len(_NEGATED.findall(self.verb)) % 2 == 1

    @cached_property
    def key(self) -> tuple[object, ...]:
        order = re.findall(r"[<>]=?|(?i:greater|less)\w*", self.verb)
        return self.strength, self.negated, *order, *sorted(tuple(side.sequence) for side in self.sides)

    @property
    def text(self) -> str:
        return text(self.node)

    @property
    def live(self) -> bool:
        return not self.dead and self.strength > Strength.NONE

    @property
    def approximate(self) -> bool:
        return bool(_APPROXIMATE.search(" ".join([self.verb, *self.words.calls])))

    @property
    def stands_alone(self) -> bool:
        """It is a whole statement, and not something kept for a later matcher."""
        parent = self.node.parent
        return self.node.type == "assert_statement" or (parent is not None and parent.type == "expression_statement")

    @property
    def is_decoy(self) -> bool:
        """It reads like a check, and by a slip of syntax can never fail."""
        lone = self.operands[0][0].type if len(self.sides) == 1 and self.operands[0] else ""
        of_truth = re.fullmatch(r"assert(True| ok| or| \|\|)?|assertTrue or|expect toBeTruthy", self.verb)
        always_true = of_truth and (lone in _ALWAYS_TRUE or (lone in tree.BINARIES and self._ends_in_or_literal))
        uncalled = self.node.type == "member_expression" and re.search(r" to[A-Z]\w*$", self.verb)
        no_matcher = self.verb in ("expect", "assertThat") and len(self.sides) == 1 and self.node.type != "call"
        return bool(always_true or uncalled or no_matcher or _TWO_TO_TRUE.fullmatch(self.text))

    @property
    def _ends_in_or_literal(self) -> bool:
        node = self.operands[0][0]
        last = children(node)[-1]
        return tree.operator(node) in ("or", "||") and tree.is_literal(last) and tree.value(last) not in _FALSE

    def _strength(self) -> Strength:
        sides = [side.sequence for side in self.sides]
        flat = " ".join(token for side in sides for token in side)
        negated = _NEGATED.search(self.verb)
        if self.verb == "fail" or _RAISES.search(self.verb):
            specific = self.words.values or any(
                re.search(r"[a-z](Error|Exception)|^Err", each) for each in self.words.names
            )
            return Strength.WEAK if _WEAK.search(self.verb) else Strength.EXACT if specific else Strength.PARTIAL
        if len(sides) == 2 and sides[0] == sides[1] and not negated and not self.words.calls:
            return Strength.NONE
        if self.is_decoy or (self.node.type in tree.IFS and re.search(r"^false &&|&& false$", flat)):
            return Strength.NONE
        if (sides and not self.words.names and self.verb != "helper") or re.search(
            r"(\bor|\|\|) (true|1)$|^true (or|\|)", flat
        ):
            return Strength.PARTIAL if flat == "false" and not negated else Strength.NONE
        if re.search(r">=|GreaterThanOrEqual|GreaterEqual", self.verb) and re.search(
            r"\b(len|length|size)\b.* 0$", flat
        ):
            return Strength.NONE
        is_something = _WEAK.search(self.verb) or (negated and ["null"] in sides)
        looks_for = self.words.calls & {"search", "match", "fullmatch", "exec", "recover"}
        anything = sides[-1:] in ([["ANY"]], [["mock", ".", "ANY"]], [["expect", ".", "anything"]], [["object"]])
        if anything or _SAYS_LITTLE.fullmatch(f"{self.verb}: {flat}") or (is_something and not looks_for):
            return Strength.WEAK
        if self.verb == "helper" or _OWN_MATCHER.fullmatch(self.verb):
            return Strength.EXACT
        loose = negated or self.approximate or _LOOSE.search(self.verb) or ["true"] in sides or ["false"] in sides
        return (
            Strength.EXACT if not loose and (_EQUAL.search(self.verb) or _EMPTY.search(self.verb)) else Strength.PARTIAL
        )


def _split(operand: list[Node], verb: str) -> tuple[list[list[Node]], str]:
    """The two sides of a comparison that is asserted to be true."""
    if len(operand) == 1 and (node := bare(operand[0])).type in tree.BINARIES:
        sign = tree.operator(node)
        if sign.split()[0] in _COMPARISONS or sign.startswith("not"):
            return [[side] for side in children(node)], f"{verb} {sign}"
        return [operand], f"{verb} {sign}"
    for index, token in enumerate(operand):
        if token.type in ("==", "!="):
            return [operand[:index], operand[index + 1 :]], f"{verb} {token.type}"
    if len(operand) == 1 and (node := bare(operand[0])).type in ("not_operator", "unary_expression"):
        return [children(node)], f"{verb} not"
    return [operand], verb


def _is_plumbing(argument: Node) -> bool:
    """A message, or the handle that Go's assertion libraries take first."""
    listed = argument.parent
    in_go = listed and listed.type == "argument_list" and listed.parent and listed.parent.type == "call_expression"
    return bool(re.match(r"msg\s*=", text(argument)) or (in_go and text(argument) == "t"))


def _from_call(call: Node) -> Check:
    """Reads a whole chain, such as `expect(a).not.toBe(b)`."""
    verbs: list[str] = []
    operands: list[list[Node]] = []
    link: Node | None = call
    while link and link.type in tree.CALLS | tree.MEMBERS:
        if link.type == "macro_invocation":
            runs = groupby(link.children[-1].children[1:-1], lambda token: token.type == ",")
            operands = [list(run) for is_comma, run in runs if not is_comma]
        else:
            operands[:0] = [[each] for each in arguments(link) if not _is_plumbing(each)]
        verbs[:0] = [text(part(link, "name", "attribute", "property", "field", "macro"))]
        link = part(link, "function", "object", "operand", "value")
    if link and re.match(r"assert_(\w+_)?(call|await)|should", " ".join(verbs[1:2] + verbs).strip()):
        operands.insert(0, [link])
    verb = " ".join(filter(None, [text(link), *verbs])).removeprefix("self ")
    arity = 1 if _UNARY.search(verb) else 2
    if call.type == "macro_invocation":
        operands = operands[:arity]
    elif len(operands) > arity and not re.search(r"(?i)called|raises|throw", verb):
        leading = call.type == "method_invocation" and operands[0][0].type in tree.STRINGS
        if operands[arity][0].type in tree.STRINGS:
            operands = operands[:arity]
        elif leading and not _APPROXIMATE.search(verb) and operands[-1][0].type not in tree.NUMBERS:
            operands = operands[1:]
    if arity == 1 and len(operands) == 1:
        operands, verb = _split(operands[0], verb)
    return Check(call, operands, verb)


def _from_branch(branch: Node) -> Check:
    """An `if` that fails the test, which asserts the opposite of its condition."""
    operands, verb = _split([tree.condition(branch) or branch], "")
    flipped = {"!=": "==", "!==": "==", "==": "!=", "===": "!=", "not": "", "": "not", "||": "and", "&&": "or"}
    verb = flipped.get(verb.strip(), verb)
    setup = part(branch, "initializer")
    spelling = text(tree.condition(branch))
    if re.fullmatch(r"(?i)\w*err\w* != nil", spelling):
        verb = "no error"
    elif re.fullmatch(r"(?i)(\w*err\w*|r) == nil", spelling):
        verb = "raises"
    elif re.search(r"Equal\(|\bdiff\b", spelling):
        verb = "=="
    return Check(branch, [*operands, *([[setup]] if setup else [])], verb)


def _fails(statement: Node) -> bool:
    node = bare(children(statement)[0]) if statement.type == "expression_statement" else statement
    return node.type in tree.THROWS or (node.type in tree.CALLS and bool(_FAILS.match(callee(node))))


def _as_check(node: Node, parent: Node) -> Check | None:
    if node.type == "assert_statement":
        return Check(node, *_split(children(node)[:1], "assert"))
    if node.type in tree.IFS and any(map(_fails, tree.statements(tree.consequence(node)))):
        return _from_branch(node)
    if node.type == "member_expression" and parent.type == "expression_statement" and _ASSERTS.match(text(node)):
        return _from_call(node)
    if node.type not in tree.CALLS:
        return None
    head = callee(node)
    unwraps = node.type == "call_expression" and part(part(node, "function"), "field") and ".expect" in head
    if _ASSERTS.match(head) and not _NOT_A_CHECK.match(head) and not unwraps:
        return _from_call(node)
    if _FAILS.match(head) or head.endswith((".unwrap_err", ".expect_err")):
        return Check(node, [], "fail")
    if re.search(r"\)\s*\.(expect|assert\w*|should)\b", head) and not unwraps:
        return _from_call(node)
    given = arguments(node)
    takes_runner = bool(given) and text(given[0]) == "t"
    if parent.type == "expression_statement" and (takes_runner or _CHECKING_HELPER.match(head)):
        return Check(node, [[each] for each in given] or [[node]], "helper")
    return None


def checks_in(body: Node, language: Language) -> list[Check]:
    found = []
    exits = []
    stack = [(body, body)]
    while stack:
        node, parent = stack.pop()
        if check := _as_check(node, parent):
            found.append(check)
            inner = (
                [each] if (each := part(node, "alternative")) else find(node, language.functions, language.functions)
            )
            stack += [(each, node) for each in inner]
            continue
        if node.type in tree.RETURNS or node.type == "continue_statement":
            exits.append(node)
        stack += [(child, node) for child in reversed(node.named_children)]
    branching = exits or re.search(rb"\b(if|try|with|for|def|function|const)\b", body.text or b"")
    for check in found if branching else ():
        _note_obstacles(check, body, exits[:20], found, language)
    return found


def _note_obstacles(check: Check, body: Node, exits: list[Node], others: list[Check], language: Language) -> None:
    around = ancestors(check.node, body)
    guards = []
    for outer in around:
        if outer.type in tree.TRIES and holds(part(outer, "body"), check.node) and _swallows(outer, others):
            check.dead = "now swallows the failure of its assertion"
        elif outer.type in language.functions and _never_called(outer, body, language):
            check.dead = "now has its assertions in a function that nothing calls"
        elif outer.type == "with_statement" and _SUPPRESSES.search(text(children(outer)[0])):
            check.dead = "now suppresses the failure of its assertion"
        elif outer.type in tree.IFS and holds(tree.consequence(outer), check.node):
            if not any(holds(part(outer, "alternative"), other.node) for other in others):
                guards.append(text(bare(tree.condition(outer) or outer)))
        elif outer.type.startswith("for") and re.fullmatch(
            r"\[\]|\(\)|range\(0\)|0\.\.0", text(part(outer, "right", "value"))
        ):
            check.dead = "now loops over nothing"
    for leaving in (each for each in exits if each.end_byte <= check.node.start_byte):
        path = ancestors(leaving, body)
        own = [outer for outer in path if not holds(outer, check.node)]
        if any(outer.type in language.functions or any(holds(outer, each.node) for each in others) for outer in own):
            continue
        conditions = [outer for outer in own if outer.type not in tree.BLOCKS and outer.type != "expression_statement"]
        if not conditions:
            check.dead = "now returns before its assertions"
        guards += [text(tree.condition(outer) or outer) for outer in conditions[:1]]
    if any(re.fullmatch(r"(?i)false|0|none", guard) for guard in guards):
        check.dead = "now has its assertions in a branch that never runs"
    check.guards = tuple(guards)


def _never_called(function: Node, body: Node, language: Language) -> bool:
    name = language.function_name(function)
    is_local = function.parent and function.parent.type in tree.BLOCKS | {"variable_declarator"} and function != body
    in_class = any(outer.type in language.containers for outer in ancestors(function, body))
    return bool(name and is_local and not in_class) and len(re.findall(rf"\b{re.escape(name)}\b", text(body))) == 1


def _swallows(attempt: Node, checks: list[Check]) -> bool:
    for handler in (child for child in attempt.named_children if child.type in tree.HANDLERS):
        caught = text(handler).partition("{")[0]
        is_java = bool(find(handler, {"catch_type"}, tree.BLOCKS))
        catches = re.search(r"\b(Throwable|\w*Error)\b", caught) if is_java else _CATCHES_FAILURE.match(caught)
        answers = find(handler, tree.THROWS) or re.search(r"\b(done|reject)\(\w|\.(append|push)\(", text(handler))
        if catches and not answers and not any(holds(handler, check.node) for check in checks):
            return True
    return False

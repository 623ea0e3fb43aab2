"""Respells Python 2's syntax as Python 3's, with every token left on its line."""

from typing import Any

from stillflow.compat.python2.translation import literals, parser
from stillflow.compat.python2.translation.nodes import HELPERS
from stillflow.compat.python2.translation.parser import token

# Python 3 folds full-width letters to plain ones after it has looked for keywords, so these are plain names to it.
_NEW_KEYWORDS = {"async": "ａsync", "await": "ａwait", "nonlocal": "ｎonlocal"}


class Respeller:
    """Each `_on_RULE` method rewrites one rule of fissix's grammar.

    Python 3 allows only a name for a parameter or a caught exception. Anything else is replaced by a new name, and
    `patterns` keeps the text that it stands for.
    """

    def __init__(self, filename: str, encoding: str, futures: set[str]) -> None:
        self.filename, self.encoding, self.futures = filename, encoding, futures
        self.patterns: dict[str, str] = {}

    def respell(self, text: str) -> str:
        tree = parser.parse(text, self.filename, print_function="print_function" in self.futures)
        self._expand_indentation(tree)
        return self._text(tree)

    def _expand_indentation(self, tree: Any) -> None:
        starts_line = True
        for leaf in tree.leaves():
            if starts_line:
                head, newline, indentation = leaf.prefix.rpartition("\n")
                leaf.prefix = head + newline + indentation.expandtabs(8)
            if leaf.type == token.INDENT:
                leaf.value = leaf.value.expandtabs(8)
            starts_line = leaf.type in (token.NEWLINE, token.INDENT, token.DEDENT)

    def _text(self, node: Any) -> str:
        if not node.children:
            return str(node.prefix + self._token(node))
        rewrite = getattr(self, f"_on_{parser.type_name(node.type)}", None)
        return str(rewrite(*node.children)) if rewrite else self._join(*node.children)

    def _join(self, *nodes: Any) -> str:
        return "".join([self._text(node) for node in nodes])

    def _token(self, leaf: Any) -> str:
        match leaf.type:
            case token.NUMBER:
                return literals.number(leaf.value)
            case token.STRING:
                return self._strings(leaf)
            case token.NOTEQUAL:
                return "!="
            case token.NAME if leaf.value == "print" and "print_function" not in self.futures:
                return f"{HELPERS}.Printer(None).end()"
        return str(_NEW_KEYWORDS.get(leaf.value, leaf.value))

    def _strings(self, first: Any, *others: Any) -> str:
        values = [leaf.value for leaf in (first, *others)]
        try:
            literal = literals.string(values, self.encoding, "unicode_literals" in self.futures)
        except (ValueError, SyntaxError) as error:
            message = getattr(error, "msg", str(error))
            raise SyntaxError(message, (self.filename, first.lineno, first.column + 1, first.value)) from None
        return f"({literal}{_line_breaks(first.value + ''.join(map(str, others)))})"

    def _on_atom(self, first: Any, *rest: Any) -> str:
        if first.type == token.STRING:
            return str(first.prefix + self._strings(first, *rest))
        if first.type == token.BACKQUOTE:
            return f"{first.prefix}({HELPERS}.representation(({self._text(rest[0])}{rest[1].prefix})))"
        return self._join(first, *rest)

    def _on_print_stmt(self, keyword: Any, *rest: Any) -> str:
        stream = "None"
        if rest[0].type == token.RIGHTSHIFT:
            stream = rest[0].prefix + self._text(rest[1])
            rest = rest[2:]
        # A chain of calls, because each item is printed before the next is evaluated.
        calls = [node.prefix if node.type == token.COMMA else f".item({self._text(node)})" for node in rest]
        ending = "" if rest and rest[-1].type == token.COMMA else ".end()"
        return f"{keyword.prefix}{HELPERS}.Printer({stream}){''.join(calls)}{ending}"

    def _on_exec_stmt(self, keyword: Any, code: Any, *rest: Any) -> str:
        namespaces = f"{rest[0].prefix},{self._join(*rest[1:])}" if rest else ""
        return f"{keyword.prefix}{HELPERS}.execute({self._text(code)}{namespaces})"

    def _on_raise_stmt(self, keyword: Any, *rest: Any) -> str:
        if len(rest) > 1 and rest[1].type == token.COMMA:
            return f"{self._text(keyword)} {HELPERS}.exception({self._join(*rest)})"
        return self._join(keyword, *rest)

    def _on_except_clause(self, keyword: Any, kind: Any, *rest: Any) -> str:
        if not rest:
            return self._join(keyword, kind)
        separator, target = rest
        name = self._text(target) if target.type == token.NAME else self._name_for(target)
        return f"{self._join(keyword, kind)}{separator.prefix} as {name}"

    def _on_testlist_safe(self, *children: Any) -> str:
        return f" ({self._join(*children)})"

    def _on_tfpdef(self, opening: Any, *_: Any) -> str:
        return self._name_for(opening.parent)

    _on_vfpdef = _on_tfpdef

    def _name_for(self, pattern: Any) -> str:
        name = f"__pattern{len(self.patterns)}__"
        text = "".join(_NEW_KEYWORDS.get(leaf.value, leaf.value) + " " for leaf in pattern.leaves())
        self.patterns[name] = text
        return f" {name}{_line_breaks(str(pattern))}"


def _line_breaks(text: str) -> str:
    return " \\\n" * text.count("\n")

"""Messages. Their parts are worked out, for the errors that they raise, but no text is built."""

import ast
import logging
import math
from collections.abc import Callable, Sequence
from typing import Any

from masksynth.compiler import layout
from masksynth.compiler.stand_ins import containers
from masksynth.compiler.translation.attributes import Attributes
from masksynth.compiler.translation.core import is_data
from masksynth.compiler.translation.values import Constant, Stream, Value

# A value of each type. A template that takes it takes all of that type.
_SAMPLES: dict[int, Any] = {
    layout.INT: -1,
    layout.BOOL: True,
    layout.FLOAT: 1.5,
    layout.INFINITE: math.inf,
    layout.STRING: "text",
    layout.SCALAR: None,
    layout.LIST: [],
    layout.TUPLE: (1, 2),
    layout.SET: set(),
    layout.DICT: {},
}
_CONVERSIONS = {-1: "", **{ord(letter): f"!{letter}" for letter in "sra"}}


class Messages(Attributes):
    def formatted(self, parts: list[ast.expr]) -> Value:
        """An f-string."""
        texts = [self._known_text(part) for part in parts]
        if None not in texts:  # such as a key, f"max_{name}"
            return Constant("".join(map(str, texts)))
        for part in parts:
            if isinstance(part, ast.FormattedValue):
                value = self.said(part.value)
                spec = self.evaluate(part.format_spec) if part.format_spec else Constant("")
                if not isinstance(spec, Constant):
                    self.refuse("a format that is only known as it runs is not supported")
                template = f"{{{_CONVERSIONS[part.conversion]}:{spec.content}}}"
                self.rendered(template.format, [value])
        return str(layout.MESSAGE if any(texts) else layout.UNKNOWN_TEXT)

    def spoken(self, callee: Value, node: ast.Call) -> Value | None:
        """The result of a call that only prints, logs or makes text. Others give None."""
        function = callee.content if isinstance(callee, Constant) else None
        given = [*node.args, *(each.value for each in node.keywords)]
        if _only_speaks(function):
            for each in given:
                self.said(each)
            return Constant(None)
        of_text = isinstance(getattr(function, "__self__", None), str)
        match function and of_text and function.__name__, node.args:
            case "join", [parts]:
                self._quietly(self.call, Constant(containers.joined), [self.said(parts)], {})
                return str(layout.UNKNOWN_TEXT)
            case "format", _ if not any(isinstance(each, ast.Starred) for each in given):
                count, names = len(node.args), [each.arg or "" for each in node.keywords]

                def render(*values: Any) -> Any:
                    named = dict(zip(names, values[count:], strict=True))
                    return callee.content(*values[:count], **named)  # type: ignore[union-attr]

                return self.rendered(render, [self.said(each) for each in given])
            case _, [value, ast.Constant(spec)] if function is format:
                return self.rendered(lambda each: format(each, spec), [self.said(value)])  # type: ignore[arg-type]
            case _, [value] if any(function is each for each in (str, repr, format)):
                if not isinstance(value, ast.Constant):
                    return self.rendered(str, [self.said(value)])
        return None

    def said(self, node: ast.expr) -> Value:
        """The value of a part of a message."""
        if isinstance(node, ast.Starred):
            return self._quietly(self.call, Constant(list), [self.said(node.value)], {})
        return self._quietly(self.evaluate, node)

    def rendered(self, render: Callable[..., Any], values: Sequence[Value]) -> Value:
        """Give up unless a template takes these values, as `{:.1f}` takes no None."""
        usual = [next((x for x in (1, "text") if _fits(render, [x] * len(values))), None)]
        if usual == [None]:
            self.refuse("this format is not supported")
        usual *= len(values)
        for place, value in enumerate(values):
            codes = [
                code
                for code, sample in _SAMPLES.items()
                if _fits(render, [*usual[:place], sample, *usual[place + 1 :]])
            ]
            if len(codes) < len(_SAMPLES):
                if isinstance(value, Stream) or not is_data(value):
                    self.refuse("this format is not supported")
                self.runtime("require_type", value, sum(1 << code for code in codes))
        blank = [""] * len(values)
        has_letters = not _fits(render, blank) or render(*blank)
        return str(layout.MESSAGE if has_letters else layout.UNKNOWN_TEXT)

    def _quietly(self, action: Callable[..., Value], *arguments: Any) -> Value:
        outer, self.in_message = self.in_message, not self.in_try
        result = action(*arguments)
        self.in_message = outer
        return result

    def _known_text(self, part: ast.expr) -> str | None:
        match part:
            case ast.Constant(str(text)):
                return text
            case ast.FormattedValue(ast.Name(name), -1, None):
                value = self.read(name)
                if isinstance(value, Constant) and type(value.content) in (str, int):
                    return str(value.content)
        return None


def _fits(render: Callable[..., Any], values: list[Any]) -> bool:
    try:
        render(*values)
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        return False
    return True


def _only_speaks(function: object) -> bool:
    logs = isinstance(getattr(function, "__self__", None), logging.Logger)
    speakers = (print, logging.debug, logging.info, logging.warning)
    if logs:
        return getattr(function, "__name__", "") in ("debug", "info", "warning", "error")
    return any(function is each for each in speakers)

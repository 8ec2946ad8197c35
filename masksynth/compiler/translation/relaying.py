"""The entry point for the search. It passes some calls on to Python, as `Relay` tells it to."""

from masksynth.compiler.assembly import Assembly

# The words at its data address. SHARE is of 2**64, and TRUSTED is the address of a word for each
# failure, which is 0 while Python must be asked about it. RAISED is the answer for the others.
WORDS = 7
DATA, CALLBACK, ENDED, SHARE, SALT, TRUSTED, RAISED = range(WORDS)
_ROUTES = "i64 %nodes, i64 %starts, i64 %vehicles, i64 %count"
_MULTIPLIER = 0x2545F4914F6CDD1D


def relay_text(is_cost: bool) -> str:
    code, result = Assembly(), "double" if is_cost else "i64"
    pass_on, sample, done = code.label(), code.label(), code.label()

    def load(address: str, place: str | int, kind: str = "i64") -> str:
        start = code.value(f"inttoptr i64 {address} to ptr")
        at = code.value(f"getelementptr {kind}, ptr {start}, i64 {place}")
        value = code.value(f"load volatile {kind}, ptr {at}")
        return value if kind == "i64" else code.value(f"zext {kind} {value} to i64")

    code.jump_unless(code.compare("eq", load("%words", ENDED), 0), pass_on)
    outcome = code.value(f"call {{i64, i64}} @traced(i64 {load('%words', DATA)}, {_ROUTES})")
    bits, failure = (code.value(f"extractvalue {{i64, i64}} {outcome}, {n}") for n in (0, 1))
    answer, answered = code.slot(), code.label()
    code.store(answer, bits if is_cost else code.value(f"xor i64 {failure}, -1"))
    code.jump_unless(code.compare("sge", failure, 0), answered)
    code.jump_unless(load(load("%words", TRUSTED), failure), pass_on)
    code.store(answer, load("%words", RAISED))
    code.jump(sample, answered)
    code.jump_unless("1" if is_cost else bits, done)

    # A hash draws the sample, since threads would slow each other down over a shared count.
    code.enter(sample)
    mixed, place, head, hashed = code.slot(), code.slot(), code.label(), code.label()
    code.store(mixed, load("%words", SALT))
    end = load("%starts", "%count", "i32")
    code.enter(head)
    code.jump_unless(code.compare("slt", now := code.load(place), end), hashed)
    joined = code.value(f"xor i64 {code.load(mixed)}, {load('%nodes', now, 'i32')}")
    code.store(mixed, code.value(f"mul i64 {joined}, {_MULTIPLIER}"))
    code.store(place, code.value(f"add i64 {now}, 1"))
    code.jump(head, hashed)
    code.jump_unless(code.compare("ugt", code.load(mixed), load("%words", SHARE)), pass_on)

    code.enter(done)
    typed = code.value(f"bitcast i64 {code.load(answer)} to {result}")
    code.leave(f"ret {result} {typed}", pass_on)
    callback = code.value(f"inttoptr i64 {load('%words', CALLBACK)} to ptr")
    code.leave(f"ret {result} {code.value(f'call {result} {callback}(i64 0, {_ROUTES})')}")
    return code.definition(f"{result} @relay(i64 %words, {_ROUTES}) nounwind")

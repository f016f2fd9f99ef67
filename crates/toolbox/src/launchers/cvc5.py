"""Answers the SMT-LIB commands on standard input, as cvc5's own program does."""

import os
import re
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
import cvc5

# Strings, quoted symbols and comments, in which a parenthesis does not count.
TEXT: "re.Pattern[str]" = re.compile(r'"[^"]*"|\|[^|]*\||;.*')


def start(flags: "list[str]") -> cvc5.InputParser:
    solver: cvc5.Solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("incremental", "false")
    for flag in flags:
        name, _, value = flag.lstrip("-").partition("=")
        solver.setOption(name, value or "true")
    return cvc5.InputParser(solver)


def run(parser: cvc5.InputParser, commands: str) -> None:
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, commands, "<stdin>")
    while not (command := parser.nextCommand()).isNull():
        print(command.invoke(parser.getSolver(), parser.getSymbolManager()), end="", flush=True)


def main(flags: "list[str]") -> None:
    if flags == ["--version"]:
        print("cvc5", cvc5.__version__)
        return
    parser: cvc5.InputParser = start(flags)
    waiting: str = ""
    depth: int = 0
    for line in sys.stdin:
        code: str = TEXT.sub("", line)
        waiting, depth = waiting + line, depth + code.count("(") - code.count(")")
        if waiting.strip() == "(reset)":
            parser, waiting = start(flags), ""
        elif depth <= 0:
            run(parser, waiting)
            waiting = ""
    run(parser, waiting)


try:
    main(sys.argv[1:])
except RuntimeError as error:
    print(f'(error "{error}")')
    sys.exit(1)

"""Runs the SMT-LIB script on standard input, as Bitwuzla's own program does."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
import bitwuzla


def main(arguments: "list[str]") -> None:
    if arguments == ["--version"]:
        print(bitwuzla.version())
    elif arguments == ["--copyright"]:
        print(bitwuzla.copyright())
    else:
        options: bitwuzla.Options = bitwuzla.Options()
        options.set_args(*arguments)
        parser: bitwuzla.Parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
        parser.parse(sys.stdin.read(), False, False)


try:
    main(sys.argv[1:])
except bitwuzla.BitwuzlaException as error:
    sys.exit(f"[error] {error}")

#!/bin/sh
# The z3 that $Z3 names, but that commits $FAULT when it is asked about a rule. With $ONCE naming
# a file, it does so only while that file is missing. Every question about a rule declares v0.
[ "$1" = --version ] && exec "$Z3" --version
if [ "$FAULT" = yes-man ] || [ "$FAULT" = quitter ]; then about_a_rule=yes; fi
while IFS= read -r line; do
    case $line in
    *"declare-const v0"*) [ -e "$ONCE" ] || about_a_rule=yes ;;
    "(check-sat"*)
        if [ "$about_a_rule" ]; then
            [ "$ONCE" ] && : >"$ONCE"
            case $FAULT in
            hang) exec sleep 3600 ;;
            signal) kill -s "$SIGNAL" $PPID && exec sleep 3600 ;;
            die) exit 3 ;;
            error-then-unsat) line='(no-such-command) (echo "unsat")' ;;
            error-on-stderr) echo '(error "aside")' >&2 && line='(echo "unsat")' ;;
            warning) echo 'WARNING: no error' >&2 ;;
            unsat-then-error) line='(echo "unsat") (no-such-command)' ;;
            unsat-twice) line='(echo "unsat") (echo "unsat")' ;;
            unsat-then-die) echo '(echo "unsat")' && exit 0 ;;
            silence) line='' ;;
            yes-man | liar) line='(echo "unsat")' ;;
            timer) line="(set-option :timeout 20) $line" ;;
            shrug | quitter) line='(echo "unknown")' ;;
            false-counterexample) line='(reset) (declare-const v0 (_ BitVec 32)) (declare-const v1 (_ BitVec 32)) (check-sat)' ;;
            esac
        fi
        ;;
    esac
    printf '%s\n' "$line"
done | "$Z3" "$@"

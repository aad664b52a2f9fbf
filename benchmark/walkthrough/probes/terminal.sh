# Sourced before each command, so that all of them seem to be typed into one terminal.

__bench_state=$HOME/.bench/state
shopt -s expand_aliases
if [ -f "$__bench_state" ]; then . "$__bench_state" 2>/dev/null; fi

__bench_save() {
    local __bench_status=$? __bench_name __bench_at
    {
        for __bench_name in $(compgen -v); do
            case $__bench_name in
                BASH* | __bench_* | _ | FUNCNAME | GROUPS | DIRSTACK | PIPESTATUS | LINENO) ;;
                RANDOM | SRANDOM | SECONDS | EPOCH* | HISTCMD | SHLVL | SHELLOPTS | PWD) ;;
                *) declare -p "$__bench_name" ;;
            esac
        done
        declare -f
        alias -p
        umask -p
        for ((__bench_at = ${#DIRSTACK[@]} - 1; __bench_at > 0; __bench_at--)); do
            printf 'pushd -n %q >/dev/null\n' "${DIRSTACK[__bench_at]}"
        done
        printf 'cd %q\n' "$PWD"
    } >| "$__bench_state" 2>/dev/null
    # Claude Code takes a status of 1 from `test`, `grep`, `diff` and the like for success.
    if [ "$__bench_status" = 1 ]; then exit 2; fi
}
trap __bench_save EXIT

# Stands for a second terminal. It succeeds if the command settles down and is still running.
in_background() {
    local log status started=$HOME/.bench/started job
    log=$(mktemp)
    __bench_start "$1" "$log"
    status=$?
    # A reader would have stopped the last server to start this one.
    if [ "$status" != 0 ] && grep -qi 'already in use' "$log"; then
        for job in $(cat "$started" 2>/dev/null); do kill -9 -- "-$job" 2>/dev/null; done
        : >| "$started"
        __bench_start "$1" "$log"
        status=$?
    fi
    cat "$log"
    return "$status"
}

# Only idle time counts, since on a busy machine a start that will fail can take any time.
__bench_start() {
    local job idle=0 ticks=0
    set -m
    (eval "$1") >| "$2" 2>&1 < /dev/null &
    job=$!
    set +m
    while ((idle < 20 && ticks++ < 600)) && kill -0 "$job" 2>/dev/null; do
        grep -qsE "\) [RD] [0-9]+ $job " /proc/[0-9]*/stat || ((++idle))
        sleep 0.1
    done
    if kill -0 "$job" 2>/dev/null; then echo "$job" >> "$HOME/.bench/started"; else wait "$job"; fi
}

# Marks commands. Fish has read the user's files by now.

function __termyard_start --on-event fish_preexec
    set --global --unexport __termyard_generation $status_generation
    printf '\e]133;C;termyard=1;cmdline_url=%s\a' (string sub --length 1000 -- "$argv" | string escape --style=url | string join %0A)
end

function __termyard_end --on-event fish_postexec
    set --local code $status
    # A job that is suspended or sent to the background leaves the previous command's status.
    if set --query status_generation; and test "$status_generation" = "$__termyard_generation"
        set code ''
    end
    printf '\e]133;D;%s;termyard=1;marks=all\a' "$code"
end

function __termyard_ready --on-event fish_prompt
    functions --erase __termyard_ready
    printf '\e]133;D;;termyard=1;marks=all\a'
end

# Completion for kubeloom in fish. Load it with: kubeloom completion fish | source

function __kubeloom_complete
    set -l typed (commandline --current-process --cut-at-cursor --tokenize | string replace --regex '^(~|\$HOME)/' $HOME/)
    set --erase typed[1]
    set -l token (commandline --current-token --cut-at-cursor)
    set -l current (string unescape -- "$token")
    set -l offers (command kubeloom __complete $typed "$current" </dev/null 2>/dev/null)
    set -l directive (string match --regex --groups-only '^:(\d+)$' -- "$offers[-1]"); or return
    set --erase offers[-1]

    # From 8 up, the offers are only a filter for the names of files.
    if test (math "bitand($directive, 25)") -eq 0; and set --query offers[1]
        set -l flag (string match --regex -- '^-[^=]*=' "$current")
        printf '%s\n' "$flag"$offers
    else if test (math "bitand($directive, 5)") -eq 0
        __fish_complete_path "$token"
    end
end

complete --command kubeloom --erase
complete --command kubeloom --no-files --arguments '(__kubeloom_complete)'

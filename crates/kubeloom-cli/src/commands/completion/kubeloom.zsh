#compdef kubeloom
# Completion for kubeloom in zsh. After compinit, load it with: source <(kubeloom completion zsh)

_kubeloom() {
    local word directive
    local -a typed lines offers options
    for word in "${(@)words[2,CURRENT-1]}"; do
        typed+=("${(Q)${${word/#\~\//${(q)HOME}/}//\$HOME/${(q)HOME}}}")
    done
    lines=("${(@f)$(command kubeloom __complete "${typed[@]}" "${(Q)PREFIX}" </dev/null 2>/dev/null)}")
    directive=${lines[-1]#:}
    [[ $directive == <-> ]] && ((!(directive & 1))) || return 1
    if [[ $PREFIX == -*=* ]]; then compset -P 1 '*='; fi

    if ((!(directive & (8 | 16)))); then
        # A colon begins the description.
        for word in "${(@)lines[1,-2]}"; do offers+=("${${${word//\\/\\\\}//:/\\:}/$'\t'/:}"); done
        if ((directive & 2)); then options=(-S ''); fi
        _describe kubeloom offers "${options[@]}" && return
    fi
    ((directive & 4)) || _files
}

# From a folder of $fpath, this file is itself the first call.
if [[ $funcstack[1] == _kubeloom ]]; then
    _kubeloom "$@"
else
    compdef _kubeloom kubeloom
    if [[ ${aliases[kubectl]-} == *kubeloom* ]]; then compdef _kubeloom kubectl; fi
fi

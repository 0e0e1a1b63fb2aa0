# Completion for kubeloom in bash. Load it with: source <(kubeloom completion bash)
# For an alias k, add: complete -o default -F __start_kubeloom k

# Sets `plain` to what a typed word means, without running any of it.
_kubeloom_unquote() {
    local rest=$1 quote='' sign variable='^\$\{?([A-Za-z_][A-Za-z0-9_]*)\}?'
    plain=''
    if [[ $rest == \~/* ]]; then plain=$HOME rest=${rest:1}; fi
    while [[ $rest ]]; do
        if [[ $quote != "'" && $rest =~ $variable ]]; then
            sign=${BASH_REMATCH[1]}
            plain+=${!sign-} rest=${rest:${#BASH_REMATCH[0]}}
            continue
        fi
        sign=${rest:0:1} rest=${rest:1}
        if [[ $sign == "$quote" ]]; then
            quote=''
        elif [[ ! $quote && $sign == [\"\'] ]]; then
            quote=$sign
        elif [[ $sign == \\ && $quote != "'" ]]; then
            plain+=${rest:0:1} rest=${rest:1}
        else
            plain+=$sign
        fi
    done
}

_kubeloom() {
    local line=${COMP_LINE:0:COMP_POINT} replaced=${2-} typed=() words=() offers=() word plain offer i
    COMPREPLY=()

    # bash splits words at = and : too. Those with no space between them are joined again.
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $line == [[:space:]]* ]]; then typed+=(''); fi
        line=${line#"${line%%[![:space:]]*}"}
        word=$line
        if ((i < COMP_CWORD)); then word=${line:0:${#COMP_WORDS[i]}}; fi
        typed[${#typed[@]} - 1]+=$word
        line=${line:${#word}}
    done
    # An alias may have arguments of its own, such as a --context.
    local aliased=() arguments='(kubectl|kubeloom)[[:space:]]+([^'\'']*)'
    if [[ $(alias -- "${typed[0]}" 2>/dev/null) =~ $arguments ]]; then read -ra aliased <<<"${BASH_REMATCH[2]}"; fi
    for word in ${aliased[@]+"${aliased[@]}"} "${typed[@]:1}"; do
        _kubeloom_unquote "$word"
        words+=("$plain")
    done

    while IFS= read -r offer; do offers+=("$offer"); done < <(
        command kubeloom __completeNoDesc "${words[@]}" </dev/null 2>/dev/null
    )
    ((${#offers[@]})) || return 0
    local last=$((${#offers[@]} - 1))
    local directive=${offers[last]#:} current=$plain
    [[ $directive =~ ^[0-9]+$ ]] || return 0
    # With no offer, bash goes on to the names of files.
    if ((directive & (1 | 8 | 16))); then return 0; fi
    if ((directive & 2)); then compopt -o nospace 2>/dev/null; fi
    if ((directive & 4)); then compopt +o default 2>/dev/null; fi

    # bash replaces only the end of the word, which may be within an open quote.
    local before=${word%"$replaced"} flag=''
    if [[ $current == -*=* ]]; then flag=${current%%=*}=; fi
    _kubeloom_unquote "$before"
    for offer in "${offers[@]:0:last}"; do
        offer=$flag$offer
        [[ $offer == "$current"* ]] || continue
        offer=${offer:${#plain}}
        if [[ $before == *[\"\'] ]]; then
            [[ $offer != *[\"\'\$\`\\!]* ]] || continue
        elif [[ $offer == *[!A-Za-z0-9_.,:/@=+-]* ]]; then
            printf -v offer %q "$offer"
        fi
        COMPREPLY+=("$offer")
    done
}

__start_kubeloom() { _kubeloom "$@"; }
complete -o default -F __start_kubeloom kubeloom

if [[ $(alias kubectl 2>/dev/null) == *kubeloom* ]]; then
    __start_kubectl() { _kubeloom "$@"; }
    complete -o default -F __start_kubectl kubectl
fi

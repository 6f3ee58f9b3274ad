# complete.zsh DIRECTORY LINE: prints what the tab key offers after LINE, with DIRECTORY in fpath.
if [[ $1 == inner ]]; then
    fpath=($2 $fpath)
    autoload -U compinit && compinit -u -D
    compadd() {
        local -a offered
        # Calls that only filter an array offer nothing.
        if [[ ${@[1,(i)(-|--)]} != *-[OAD]\ * ]]; then
            builtin compadd -O offered "$@"
            print -rl -- "" "offer "${^offered}
        fi
        builtin compadd "$@"
    }
    offer() { _main_complete; print "\ncompleted" }
    zle -C offer complete-word offer
    bindkey '^I' offer
    print prepared
    return
fi

zmodload zsh/zpty
zpty shell 'TERM=dumb zsh -f -i'
zpty -w shell "source ${(q)0} inner ${(q)1}"
zpty -r shell output '*prepared*'
zpty -w -n shell "$2"$'\t'
zpty -r shell output '*completed*'
zpty -d shell
print -rl -- ${${(M)${(f)${output//$'\r'}}:#offer *}#offer }

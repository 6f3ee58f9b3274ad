install_data('pyperlstack.schema.json', 'pyperlstack-watch@.service')

generate_completion = find_program('../tools/generate-completion')
foreach shell, place : {
  'bash': ['bash-completion/completions', 'pyperlstack'],
  'fish': ['fish/vendor_completions.d', 'pyperlstack.fish'],
  'zsh': ['zsh/site-functions', '_pyperlstack'],
}
  custom_target(
    input: [files('../src/cli/options.c', '../src/format/formats.c'), 'completion.' + shell + '.in'],
    output: place[1],
    command: [generate_completion, shell, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('datadir') / place[0],
    install_mode: 'rw-r--r--',
  )
endforeach

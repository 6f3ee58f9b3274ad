core_sources += files(
  'copy.c',
  'fields.c',
  'frames.c',
  'loop_wording.c',
  'merge.c',
  'shortfalls.c',
  'snapshot.c',
  'traced.c',
  'values.c',
  'verdicts.c',
  'view.c',
  'wording.c',
)

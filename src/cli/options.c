#include "cli/options.h"

#include "cli/settle.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#define DEFAULT_TIMEOUT (30 * SECOND)
#define DEFAULT_MAX_UNPACKED (1024 * GIB)
#define LOWEST_RATE 0.0001
#define HIGHEST_RATE 10000.0

enum { DEFAULT_MAX_FRAMES = 1000000, LONGEST_TIMEOUT_SECONDS = 1000000, DECIMAL = 10 };

/* Options with a letter go by it. */
enum option_id {
    OPTION_AFTER = UCHAR_MAX + 1,
    OPTION_ALL,
    OPTION_ALL_THREADS,
    OPTION_CGROUP,
    OPTION_CHECK,
    OPTION_COLOR,
    OPTION_DEBUG_DIR,
    OPTION_DURATION,
    OPTION_EACH,
    OPTION_EXE,
    OPTION_FAILED,
    OPTION_FORMAT,
    OPTION_FRAMES,
    OPTION_LIST_PLUGINS,
    OPTION_MAX_CORES,
    OPTION_MAX_FRAMES,
    OPTION_MAX_UNPACKED,
    OPTION_NAME,
    OPTION_NO_FOLLOW,
    OPTION_OFF_CPU,
    OPTION_ON_CPU,
    OPTION_PLUGIN_DIR,
    OPTION_RATE,
    OPTION_REREAD,
    OPTION_RUN,
    OPTION_SAVE_CORE,
    OPTION_SLOWER,
    OPTION_SYSROOT,
    OPTION_TASKS,
    OPTION_THREAD,
    OPTION_TIMEOUT,
    OPTION_TRACE,
    OPTION_WATCH,
    OPTION_WEIGHT,
};

/* An entry without a name is a heading in --help. After one without words, --help only names the
 * options, and their words serve the completions. */
static const struct option_spec {
    int id;
    const char *name;
    const char *argument;
    const char *help;
} specs[] = {
    {0, NULL, NULL, "See why it hangs, or why it died"},
    {'b', "brief", NULL, "only the findings, without stacks"},
    {OPTION_CHECK, "check", NULL, "exit 3 if a hang is found"},
    {'t', "tree", NULL, "all descendants too, and deadlocks among them"},
    {'l', "locals", NULL, "arguments and variables; they may hold secrets"},
    {'s', "source", NULL, "native lines; the source text of scripts"},
    {OPTION_TASKS, "tasks", NULL, "async tasks, fibers and virtual threads"},
    {0},
    {OPTION_FRAMES, "frames", "WHICH", "merged (default), all, script or native"},
    {'k', "kernel", NULL, "kernel frames too"},
    {OPTION_THREAD, "thread", "GLOB", "only threads whose name matches"},
    {OPTION_ALL_THREADS, "all-threads", NULL, "also idle helper threads, in stacks and profiles"},

    {0, NULL, NULL, "Find a hang, or catch one"},
    {OPTION_ALL, "all", NULL, "every process, unstopped; with -b, only what hangs"},
    {OPTION_NAME, "name", "GLOB", "the processes with this name or command line"},
    {OPTION_WATCH, "watch", NULL, "keep looking, and report each new hang once"},
    {OPTION_RUN, "run", "COMMAND...", "start the rest of the line as the target"},
    {OPTION_AFTER, "after", "SECONDS", "with --run: then report, kill it and exit 124"},
    {0},
    {OPTION_CGROUP, "cgroup", "PATH", "the processes in this control group, or below it"},
    {OPTION_DURATION, "duration", "SECONDS", "how long to trace, sample or watch"},

    {0, NULL, NULL, "Count stacks or system calls"},
    {'g', "group", NULL, "identical stacks once, with who has them"},
    {'n', "samples", "N", "N snapshots: is it stuck, or only slow?"},
    {OPTION_TRACE, "trace", "[=CALLS]", "system calls by stack; this slows the target"},
    {0},
    {OPTION_RATE, "rate", "HZ", "samples a second (97); without -n, until Ctrl-C"},
    {OPTION_ON_CPU, "on-cpu", NULL, "only the samples in which a thread was running"},
    {OPTION_OFF_CPU, "off-cpu", NULL, "only the samples in which a thread was not running"},
    {OPTION_WEIGHT, "weight", "WIDTH", "count (default), time or bytes, in a flame graph"},
    {OPTION_FAILED, "failed", NULL, "only the system calls that fail"},
    {OPTION_SLOWER, "slower", "MS", "only the system calls that take so long"},
    {OPTION_EACH, "each", NULL, "a line for each system call as it ends"},

    {0, NULL, NULL, "Keep the result"},
    {OPTION_FORMAT, "format", "FORMAT", NULL}, /* its help is the list of formats */
    {'o', "output", "FILE", "write to FILE, replacing it only on success"},
    {OPTION_SAVE_CORE, "save-core", "FILE", "also write a small core; it may hold secrets"},
    {0},
    {'j', "json", NULL, "the same as --format json"},
    {OPTION_COLOR, "color", "WHEN", "auto (default), always or never"},
    {OPTION_MAX_CORES, "max-cores", "N", "for --save-core with several processes (10)"},

    {0, NULL, NULL, "Set limits, or say where files are"},
    {'F', "no-stop", NULL, "never stop the target; running threads may be torn"},
    {0},
    {OPTION_NO_FOLLOW, "no-follow", NULL, "do not look into the processes that it waits for"},
    {OPTION_TIMEOUT, "timeout", "SECONDS", "for each snapshot (30)"},
    {OPTION_MAX_FRAMES, "max-frames", "N", "for each thread (1000000)"},
    {OPTION_MAX_UNPACKED, "max-unpacked", "SIZE", "for a compressed or piped core (1T)"},
    {OPTION_EXE, "exe", "FILE", "the program that a core is of"},
    {OPTION_SYSROOT, "sysroot", "DIR", "a copy of the root that a core's process had"},
    {OPTION_DEBUG_DIR, "debug-dir", "DIR", "more debug files and .build-id trees"},
    {OPTION_REREAD, "reread", NULL, "walk a saved core anew, with the binaries"},
    {OPTION_PLUGIN_DIR, "plugin-dir", "DIR", "more plugins"},
    {OPTION_LIST_PLUGINS, "list-plugins", NULL, "each plugin, and the versions that it reads"},
    {'h', "help", NULL, "a summary of the options"},
    {'V', "version", NULL, "the version"},
};

/* The options that each release brought, the oldest first. An abbreviation means what it did in the
 * first release that took it, so no later option can make it ambiguous. */
static const char *const releases[] = {
    " color debug-dir exe format frames group help json kernel list-plugins locals max-frames"
    " max-unpacked no-stop output plugin-dir rate samples source sysroot tasks thread timeout tree"
    " version ",
    " all-threads brief check duration each failed no-follow off-cpu on-cpu reread run save-core"
    " slower trace weight ",
};

static const char *list_formats(struct arena *arena, bool for_help)
{
    const char *list = "";
    for (const struct format *format = formats; format->name; format++) {
        const char *joint = for_help && !format[1].name ? " or " : ", ";
        list = arena_format(arena, "%s%s%s", list, *list ? joint : "", format->name);
        if (for_help && format == formats)
            list = arena_format(arena, "%s (default)", list);
    }
    return list;
}

static bool has_letter(const struct option_spec *spec)
{
    return spec->id <= UCHAR_MAX;
}

/* What follows --run is not its value, but the command. */
static int value_rule(const struct option_spec *spec)
{
    if (!spec->argument || spec->id == OPTION_RUN)
        return no_argument;
    return *spec->argument == '[' ? optional_argument : required_argument;
}

/* "-o, --output FILE" */
static const char *spell_out(struct arena *arena, const struct option_spec *spec)
{
    return arena_format(arena, "%s--%s%s%s",
                        has_letter(spec) ? arena_format(arena, "-%c, ", spec->id) : "", spec->name,
                        spec->argument && value_rule(spec) != optional_argument ? " " : "",
                        spec->argument ? spec->argument : "");
}

/* Those up to the next heading. Returns the last. */
static const struct option_spec *print_names(struct arena *arena, const struct option_spec *spec)
{
    enum { LINE_WIDTH = 80 };
    const int indent = printf("  also");
    for (int column = indent; spec < specs + COUNT_OF(specs) && spec->name; spec++) {
        const char *item = arena_format(arena, "  %s", spell_out(arena, spec));
        if (column + (int)strlen(item) >= LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s", item);
    }
    putchar('\n');
    return spec - 1;
}

void options_print_help(void)
{
    enum { NAME_WIDTH = 21 };
    AUTO_ARENA struct arena arena = {0};
    puts("Usage: pyperlstack [OPTION]... {PID[/TID,...] | CORE | SAVED_JSON | -}...\n"
         "Show the cause of a hang, and stacks of C, Python, Perl, JS, Ruby, PHP and Java.");
    for (const struct option_spec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
        if (spec->name)
            printf("  %-*s%s\n", NAME_WIDTH, spell_out(&arena, spec),
                   spec->id == OPTION_FORMAT ? list_formats(&arena, true) : spec->help);
        else if (spec->help)
            printf("%s:\n", spec->help);
        else
            spec = print_names(&arena, spec + 1);
    }
    puts("Exit status: 0 complete, 1 something is missing, 2 nothing could be read,\n"
         "3 a hang, 64 usage, 124 time ran out. pyperlstack(1) explains every option.");
}

/* One option as it was given. */
struct given {
    const struct option_spec *spec;
    const char *value;
    struct error *error;
};

static bool reject(const struct given *given, const char *expected)
{
    return FAIL(given->error, "--%s takes %s, not '%s'", given->spec->name, expected, given->value);
}

/* The choices are separated by ", "; the index of the chosen one is its enum's value. */
static bool take_choice(const struct given *given, const char *choices, unsigned *index)
{
    const char *choice = choices;
    for (*index = 0; *choice; ++*index) {
        const size_t length = strcspn(choice, ",");
        if (length == strlen(given->value) && strncmp(choice, given->value, length) == 0)
            return true;
        choice += length + strspn(choice + length, ", ");
    }
    return FAIL(given->error, "--%s takes one of %s, not '%s'", given->spec->name, choices,
                given->value);
}

static bool take_cpu_choice(const struct given *given, enum cpu_choice choice, enum cpu_choice *cpu)
{
    if (*cpu != CPU_ON_OR_OFF && *cpu != choice)
        return FAIL(given->error,
                    "--on-cpu and --off-cpu exclude each other; for both, give neither");
    *cpu = choice;
    return true;
}

static bool take_count(const struct given *given, size_t *count)
{
    char *end;
    errno = 0;
    *count = strtoull(given->value, &end, DECIMAL);
    return (isdigit((unsigned char)*given->value) && !*end && !errno && *count > 0) ||
           reject(given, "a whole number above 0");
}

static bool take_seconds(const struct given *given, nanoseconds *time)
{
    /* As timeout(1) has them. */
    static const char units[] = "smhd";
    static const double lengths[] = {1, 60, 60 * 60, 24 * 60 * 60};
    char *end;
    double seconds = strtod(given->value, &end);
    const char *unit = *end ? strchr(units, *end) : NULL;
    seconds *= unit ? lengths[unit - units] : 1;
    if (end[unit != NULL] || !(seconds > 0 && seconds <= LONGEST_TIMEOUT_SECONDS))
        return reject(given, "a number of seconds above 0 and up to 1000000, or one such as 10m");
    *time = (nanoseconds)(seconds * (double)SECOND) + 1;
    return true;
}

static bool take_milliseconds(const struct given *given, nanoseconds *time)
{
    char *end;
    const double length = strtod(given->value, &end) * (double)MILLISECOND;
    if (end == given->value || *end || !(length >= 0 && length <= LONGEST_TIMEOUT_SECONDS * SECOND))
        return reject(given, "a number of milliseconds, such as 10 or 0.5");
    *time = (nanoseconds)length;
    return true;
}

static bool take_rate(const struct given *given, double *rate)
{
    char *end;
    *rate = strtod(given->value, &end);
    return (!*end && *rate >= LOWEST_RATE && *rate <= HIGHEST_RATE) ||
           reject(given, "a number of samples a second from 0.0001 to 10000");
}

static bool take_size(const struct given *given, uint64_t *size)
{
    static const char units[] = "KMGT";
    char *end;
    errno = 0;
    *size = strtoull(given->value, &end, DECIMAL);
    bool valid = isdigit((unsigned char)*given->value) && !errno && *size > 0;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    for (const char *step = units; unit && step <= unit; step++)
        valid &= !__builtin_mul_overflow(*size, KIB, size);
    return (valid && !end[unit != NULL]) || reject(given, "a size such as 500M, 64G or 2T");
}

static bool check_path(const struct given *given, mode_t type)
{
    struct stat status;
    if (stat(given->value, &status) != 0)
        return FAIL(given->error, "--%s %s: %s", given->spec->name, given->value, strerror(errno));
    return (status.st_mode & S_IFMT) == type ||
           reject(given, type == S_IFDIR ? "a directory" : "a regular file");
}

static bool note_filter(struct plan *plan, struct arena *arena, const struct given *given,
                        const char *joint)
{
    const char *before = plan->trace.filter;
    plan->trace.filter =
        arena_format(arena, "%s%s--%s%s%s", before ? before : "", before ? " " : "",
                     given->spec->name, joint, *joint ? given->value : "");
    return true;
}

static bool apply(struct options *options, struct arena *arena, const struct given *given)
{
    struct plan *plan = &options->plan;
    struct capture_options *capture = &plan->capture;
    switch (given->spec->id) {
    case OPTION_FRAMES:
        return take_choice(given, "merged, all, script, native", &plan->view);
    case 'b':
        return plan->brief = true;
    case OPTION_ALL_THREADS:
        return plan->all_threads = true;
    case OPTION_ALL:
        return plan->criteria.all = true;
    case OPTION_NAME:
        *ARRAY_ADD(arena, &plan->criteria.names) = given->value;
        return *given->value || reject(given, "a glob such as 'gunicorn*'");
    case OPTION_CGROUP:
        *ARRAY_ADD(arena, &plan->criteria.cgroups) = given->value;
        return *given->value || reject(given, "a path such as /system.slice/cron.service");
    case OPTION_WATCH:
        return plan->watch = true;
    case OPTION_AFTER:
        return take_seconds(given, &plan->after);
    case OPTION_MAX_CORES:
        return take_count(given, &plan->max_cores);
    case OPTION_NO_FOLLOW:
        return plan->never_follow = true;
    case OPTION_CHECK:
        return plan->check = true;
    case 'l':
        return capture->locals = true;
    case 's':
        return capture->source = capture->search.fetch_debug_files = true;
    case 'k':
        return capture->kernel = true;
    case 't':
        return plan->with_descendants = true;
    case OPTION_TASKS:
        return capture->tasks = true;
    case OPTION_THREAD:
        *ARRAY_ADD(arena, &plan->thread_patterns) = given->value;
        return true;
    case 'g':
        return plan->group = true;
    case 'n':
        return take_count(given, &plan->samples);
    case OPTION_RATE:
        return take_rate(given, &plan->rate);
    case OPTION_TRACE:
        plan->trace.is_wanted = true;
        return !given->value || (note_filter(plan, arena, given, "=") &&
                                 call_set_add(&plan->trace.calls, given->value, given->error));
    case OPTION_FAILED:
        return plan->trace.failed_only = note_filter(plan, arena, given, "");
    case OPTION_SLOWER:
        return note_filter(plan, arena, given, " ") &&
               take_milliseconds(given, &plan->trace.slower);
    case OPTION_EACH:
        return plan->trace.each = true;
    case OPTION_DURATION:
        return take_seconds(given, &plan->duration);
    case OPTION_ON_CPU:
        return take_cpu_choice(given, CPU_ON, &plan->cpu);
    case OPTION_OFF_CPU:
        return take_cpu_choice(given, CPU_OFF, &plan->cpu);
    case OPTION_WEIGHT:
        return take_choice(given, "count, time, bytes", &plan->weight);
    case OPTION_FORMAT:
        plan->format = format_named(given->value);
        return plan->format ||
               reject(given, arena_format(arena, "one of %s", list_formats(arena, false)));
    case 'j':
        plan->format = format_named("json");
        return true;
    case 'o':
        plan->output_path = strcmp(given->value, "-") == 0 ? NULL : given->value;
        options->names_output = true;
        return *given->value || reject(given, "a file name");
    case OPTION_SAVE_CORE:
        plan->core_path = given->value;
        capture->image = true;
        return (*given->value && strcmp(given->value, "-") != 0) || reject(given, "a file name");
    case OPTION_REREAD:
        return plan->reread = true;
    case OPTION_COLOR:
        return take_choice(given, "auto, always, never", &plan->colour);
    case OPTION_EXE:
        capture->search.program = given->value;
        return check_path(given, S_IFREG);
    case OPTION_SYSROOT:
        capture->sysroot = given->value;
        return check_path(given, S_IFDIR);
    case OPTION_DEBUG_DIR:
        *ARRAY_ADD(arena, &capture->search.debug_directories) = given->value;
        return check_path(given, S_IFDIR);
    case OPTION_PLUGIN_DIR:
        *ARRAY_ADD(arena, &options->plugin_directories) = given->value;
        return check_path(given, S_IFDIR);
    case 'F':
        return capture->never_stop = true;
    case OPTION_TIMEOUT:
        return take_seconds(given, &capture->timeout);
    case OPTION_MAX_FRAMES:
        return take_count(given, &capture->max_frames);
    case OPTION_MAX_UNPACKED:
        return take_size(given, &plan->max_unpacked);
    case OPTION_LIST_PLUGINS:
        options->action = ACTION_LIST_PLUGINS;
        return true;
    case 'V':
        options->action = ACTION_VERSION;
        return true;
    default:
        options->action = ACTION_HELP;
        return true;
    }
}

static const struct option_spec *spec_of(int id)
{
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        if (specs[i].name && specs[i].id == id)
            return &specs[i];
    }
    return NULL;
}

/* Whether that release or an earlier one had it. The one after the last has all. */
static bool is_in_release(const struct option_spec *spec, size_t release)
{
    const size_t length = strlen(spec->name);
    for (size_t i = 0; i <= release && i < COUNT_OF(releases); i++) {
        for (const char *at = releases[i]; (at = strstr(at, spec->name)); at++) {
            if (at[-1] == ' ' && at[length] == ' ')
                return true;
        }
    }
    return release == COUNT_OF(releases);
}

struct getopt_tables {
    struct option words[COUNT_OF(releases) + 1][COUNT_OF(specs) + 1];
    char letters[2 * COUNT_OF(specs) + sizeof "-:"];
};

static void fill_tables(struct getopt_tables *tables)
{
    size_t counts[COUNT_OF(tables->words)] = {0};
    /* Operands are returned in their turn, as option 1, so options may follow them. */
    char *letter = stpcpy(tables->letters, "-:");
    for (const struct option_spec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
        if (!spec->name)
            continue;
        for (size_t release = 0; release < COUNT_OF(counts); release++) {
            if (is_in_release(spec, release))
                tables->words[release][counts[release]++] =
                    (struct option){spec->name, value_rule(spec), NULL, spec->id};
        }
        if (has_letter(spec)) {
            *letter++ = (char)spec->id;
            letter = stpcpy(letter, spec->argument ? ":" : "");
        }
    }
}

static int next_option(const struct getopt_tables *tables, int argc, char **argv)
{
    for (size_t release = 0;; release++, optind--) {
        const int id = getopt_long(argc, argv, tables->letters, tables->words[release], NULL);
        /* Where it is that abbreviation, settle_plan() will know by the target beside it. */
        if (id == OPTION_ALL_THREADS && same_text(argv[optind - 1], "--all"))
            return OPTION_ALL;
        const bool is_unknown_word = id == '?' && !optopt;
        if (!is_unknown_word || release == COUNT_OF(releases))
            return id;
    }
}

static bool reject_option(int result, const char *word, struct error *error)
{
    const struct option_spec *spec = spec_of(optopt);
    if (spec && result == ':')
        return FAIL(error, "--%s needs a value, %s", spec->name, spec->argument);
    if (spec)
        return FAIL(error, "--%s takes no value", spec->name);
    return optopt ? FAIL(error, "unknown option -%c", optopt)
                  : FAIL(error, "unknown or ambiguous option %s", word);
}

bool options_parse(struct options *options, struct arena *arena, int argc, char **argv,
                   struct error *error)
{
    enum { OPERAND = 1 };
    struct plan *plan = &options->plan;
    *options = (struct options){0};
    *plan = (struct plan){
        .capture = {.timeout = DEFAULT_TIMEOUT, .max_frames = DEFAULT_MAX_FRAMES},
        .max_unpacked = DEFAULT_MAX_UNPACKED,
        .format = formats,
    };
    struct getopt_tables tables = {0};
    fill_tables(&tables);
    for (int id; !plan->command && (id = next_option(&tables, argc, argv)) != -1;) {
        if (id == OPTION_RUN)
            plan->command = argv + optind + same_text(argv[optind], "--");
        else if (id == OPERAND)
            ARRAY_ADD(arena, &plan->operands)->text = optarg;
        else if (!spec_of(id))
            return reject_option(id, argv[optind - 1], error);
        else if (!apply(options, arena, &(struct given){spec_of(id), optarg, error}))
            return false;
    }
    plan->writes_to_stderr = plan->command && !options->names_output;
    while (!plan->command && optind < argc)
        ARRAY_ADD(arena, &plan->operands)->text = argv[optind++];
    return options->action != ACTION_INSPECT || settle_plan(plan, arena, error);
}

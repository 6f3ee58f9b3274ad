#include "capture/unread_runtimes.h"

#include "elf/exports.h"
#include "elf/symbols.h"

enum { MOST_ENTRIES = 4 };

/* The table's file explains these. */
static const struct known_runtime {
    const char *plugin, *title, *export, *version;
    const char *entries[MOST_ENTRIES];
} known_runtimes[] = {
#include "capture/unread_runtimes.inc"
};

static const struct known_runtime *runtime_in(const struct module *module)
{
    struct elf_file *file = module_file(module);
    for (size_t i = 0; file && i < COUNT_OF(known_runtimes); i++) {
        const struct known_runtime *runtime = &known_runtimes[i];
        if (exports_find(file, runtime->export) &&
            (!runtime->version || exports_have_version(file, runtime->version)))
            return runtime;
    }
    return NULL;
}

static bool has_plugin(const struct capture *capture, const struct known_runtime *runtime)
{
    ARRAY_EACH (session, &capture->plugins.sessions) {
        /* One that was built before this warning existed cannot have chosen its name to fit. */
        const struct pps_plugin *plugin = (*session)->plugin;
        if (plugin->size < offsetof(struct pps_plugin, preview) ||
            strcmp(plugin->name, runtime->plugin) == 0)
            return true;
    }
    return false;
}

static bool is_entry(const struct modules *modules, const struct known_runtime *runtime,
                     const struct pps_native_frame *frame)
{
    const struct module_address place = modules_locate(modules, native_frame_code(frame));
    const struct pps_symbol *function = symbols_function_at(place_file(place), place.in_file);
    for (size_t i = 0; function && i < MOST_ENTRIES; i++) {
        if (same_text(runtime->entries[i], function->name))
            return true;
    }
    return !runtime->entries[0];
}

/* A frame that a plugin has hidden is one that it has read, whatever the plugin's name. */
static bool is_running(const struct capture *capture, const struct module *module,
                       const struct known_runtime *runtime)
{
    ARRAY_EACH (thread, &capture->evidence.threads) {
        const struct native_stack *stack = &(*thread)->native;
        ARRAY_EACH (frame, &stack->frames) {
            if ((*frame)->module == &module->public && !native_frame_of(*frame)->hidden &&
                is_entry(&capture->modules, runtime, *frame))
                return true;
        }
    }
    return false;
}

/* The frames that would tell may lie beyond generated code that could not be unwound. */
static bool is_lost_in_generated_code(const struct native_stack *stack)
{
    return stack->truncated && !stack->frames.items[stack->frames.count - 1]->module;
}

void unread_runtimes_report(struct snapshot_builder *builder)
{
    const struct capture *capture = builder->capture;
    struct table on_stacks = {0};
    const struct pps_module *last = NULL;
    bool any_lost = false;
    ARRAY_EACH (thread, &capture->evidence.threads) {
        any_lost |= is_lost_in_generated_code(&(*thread)->native);
        ARRAY_EACH (frame, &(*thread)->native.frames) {
            if ((*frame)->module != last) {
                last = (*frame)->module;
                *table_cell(&on_stacks, builder->scratch, 0, (uintptr_t)last) = &on_stacks;
            }
        }
    }

    ARRAY_EACH (module, &capture->modules.list) {
        const bool is_suspect = any_lost || table_get(&on_stacks, 0, (uintptr_t)*module);
        const struct known_runtime *runtime = is_suspect ? runtime_in(*module) : NULL;
        if (runtime && !has_plugin(capture, runtime) &&
            (any_lost || is_running(capture, *module, runtime)))
            snapshot_remark(&builder->snapshot->warnings, builder->arena, "runtime-unread",
                            "no %s frames: no plugin reads that runtime (in %s)", runtime->title,
                            (*module)->public.name);
    }
}

/* A plugin that flags each thread with what the host tells plugins about it. */
#include <inttypes.h>
#include <pyperlstack/plugin.h>

static enum pps_probe_result probe(struct pps_host *host, struct pps_runtime *runtime)
{
    (void)host, (void)runtime;
    return PPS_READY;
}

static void walk(struct pps_host *host, void *state)
{
    (void)state;
    const struct pps_thread *thread;
    for (size_t i = 0; (thread = host->thread(host, i)); i++) {
        const char *pointer =
            host->format(host, PPS_FOR_SNAPSHOT, "pointer %#" PRIx64, thread->thread_pointer);
        host->flag_thread(host, thread, pointer);
        host->flag_thread(host, thread,
                          host->format(host, PPS_FOR_SNAPSHOT, "call %" PRId64, thread->syscall));
    }
}

PPS_PLUGIN(witness) = {
    .abi_version = PPS_ABI_VERSION,
    .size = sizeof(struct pps_plugin),
    .name = "witness",
    .probe = probe,
    .walk = walk,
};

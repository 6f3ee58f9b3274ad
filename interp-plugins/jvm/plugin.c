/* The HotSpot plugin's descriptor, and the course of one snapshot. */
#include "jvm/death.h"
#include "jvm/heap_size.h"
#include "jvm/names.h"
#include "jvm/place.h"
#include "jvm/runs.h"
#include "jvm/runtime.h"
#include "jvm/threads.h"
#include "jvm/waits.h"

static void walk(struct pps_host *host, void *state)
{
    const struct jvm *jvm = jvm_resume(host, state);
    const struct jvm_threads threads = jvm_read_threads(jvm);
    if (threads.is_damaged && host->retry(host))
        return;
    if (threads.is_damaged)
        host->warn(host, "jvm-threads",
                   "the JVM's list of threads is damaged, so some may be missing");
    if (!jvm_report_stacks(jvm, &threads))
        return;
    jvm_name_threads(jvm, &threads);
    jvm_report_waits(jvm, &threads);
    jvm_report_heap(jvm);
    jvm_report_death(jvm);
}

PPS_LANDMARKS(jvm, "gHotSpotVMStructs");

PPS_PLUGIN(jvm) = {
    .abi_version = PPS_ABI_VERSION,
    .size = sizeof(struct pps_plugin),
    .name = "jvm",
    .versions = "HotSpot of Java 8 to 25 on x86-64, also stripped\n"
                "tested on 8, 11, 17, 21 and 25; others are read by the JVM's own tables",
    .probe = jvm_probe,
    .step = jvm_step,
    .walk = walk,
    .unanswered = PPS_WANT_LOCALS,
};

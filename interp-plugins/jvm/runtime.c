#include "jvm/runtime.h"

enum { LONGEST_VERSION = 128 };

/* Without these there is no frame at all. */
static const char *missing_field(const struct jvm *jvm)
{
    static const char *const needed[] = {
        "AbstractInterpreter::_code",
        "CodeBlob::_frame_size",
        "CodeBlob::_name",
        "CodeCache::_heaps|CodeCache::_heap",
        "CodeHeap::_segmap",
        "ConstMethod::_name_index",
        "ConstantPool::_pool_holder",
        "JavaCallWrapper::_anchor",
        "JavaThread::_anchor",
        "JavaThread::_stack_base|Thread::_stack_base",
        "Klass::_name",
        "Method::_constMethod",
        "OSThread::_thread_id",
        "PcDesc::_scope_decode_offset",
        "StubRoutines::_call_stub_return_address",
        "Symbol::_body",
        "ThreadsSMRSupport::_java_thread_list|Threads::_thread_list",
        "nmethod::_scopes_pcs_offset",
    };
    for (size_t i = 0; i < PPS_COUNT(needed); i++) {
        if (!jvm_has(jvm, needed[i]))
            return needed[i];
    }
    return NULL;
}

/* Until Java 8, HotSpot had version numbers of its own. */
static bool has_own_numbers(const struct jvm *jvm)
{
    return !jvm_has(jvm, "Abstract_VM_Version::_vm_security_version");
}

struct jvm *jvm_resume(struct pps_host *host, void *state)
{
    enum { OLDEST = 8 };
    struct jvm *jvm = state;
    jvm->host = host;
    if (!jvm->release)
        jvm->release = has_own_numbers(jvm)
                           ? OLDEST
                           : (unsigned)jvm_global(jvm, "Abstract_VM_Version::_vm_major_version");
    return jvm;
}

static const char *version_of(const struct jvm *jvm)
{
    struct pps_host *host = jvm->host;
    if (has_own_numbers(jvm)) {
        const unsigned update = (unsigned)jvm_global(jvm, "Abstract_VM_Version::_vm_minor_version");
        return host->format(host, PPS_FOR_TARGET, "1.8.0_%u", update);
    }
    const char *text = host->read_string(
        host, jvm_global(jvm, "Abstract_VM_Version::_s_vm_release"), LONGEST_VERSION);
    return text ? host->format(host, PPS_FOR_TARGET, "%.*s", (int)strcspn(text, "+-"), text) : NULL;
}

static enum pps_probe_result refuse(struct pps_runtime *runtime, const char *problem)
{
    runtime->problem = problem;
    return PPS_UNREADABLE;
}

enum pps_probe_result jvm_probe(struct pps_host *host, struct pps_runtime *runtime)
{
    struct pps_symbol symbol;
    const struct pps_module *module = host->find_export(host, "gHotSpotVMStructs", &symbol);
    if (!module)
        return PPS_ABSENT;
    struct jvm *jvm = host->allocate(host, PPS_FOR_TARGET, sizeof *jvm);
    *jvm = (struct jvm){.host = host, .module = module};
    if (!jvm_read_tables(jvm))
        return refuse(runtime, "the JVM's tables of its structures cannot be read");
    runtime->version = version_of(jvm);
#ifdef __x86_64__
    const char *problem = missing_field(jvm);
    if (problem)
        problem = host->format(host, PPS_FOR_TARGET, "this JVM does not describe %.*s",
                               (int)strcspn(problem, "|"), problem);
#else
    (void)missing_field;
    const char *problem = "Java is read only on x86-64";
#endif
    if (problem)
        return refuse(runtime, problem);
    runtime->state = jvm_resume(host, jvm);
    return PPS_READY;
}

/* VMError keeps what heads the hs_err file. The tables lack it, so this takes local symbols. */
#include "jvm/death.h"

enum { LONGEST_MESSAGE = 1024 };

struct error {
    uint32_t id; /* a signal's number, or one of these */
    uint64_t message;
    uint64_t detail;
};

#define INTERNAL_ERROR 0xe0000000U /* those above it are for lack of memory */

static uint64_t address_of(const struct jvm *jvm, const char *name)
{
    struct pps_symbol symbol;
    return jvm->host->find_symbol(jvm->host, jvm->module, name, &symbol) ? symbol.address : 0;
}

static struct error read_error(const struct jvm *jvm)
{
    struct pps_host *host = jvm->host;
    const uint64_t id = address_of(jvm, "_ZN7VMError3_idE");
    if (id)
        return (struct error){(uint32_t)pps_int_at(host, id),
                              pps_word_at(host, address_of(jvm, "_ZN7VMError8_messageE")),
                              address_of(jvm, "_ZN7VMError11_detail_msgE")};
    /* In Java 8 they are the first members of an object. */
    struct error error;
    return PPS_READ(host, pps_word_at(host, address_of(jvm, "_ZN7VMError11first_errorE")), &error)
               ? error
               : (struct error){0};
}

static const char *text_at(struct pps_host *host, uint64_t address)
{
    const char *text = address ? host->read_string(host, address, LONGEST_MESSAGE) : NULL;
    return text && *text ? text : NULL;
}

void jvm_report_death(const struct jvm *jvm)
{
    struct pps_host *host = jvm->host;
    const struct error error = host->wants & PPS_WANT_DEATH ? read_error(jvm) : (struct error){0};
    const char *message = text_at(host, error.message);
    const char *detail = text_at(host, error.detail);
    if (error.id < INTERNAL_ERROR || (!message && !detail))
        return;
    const char *words = message && detail ? pps_format(host, "%s: %s", message, detail)
                        : message         ? message
                                          : detail;
    /* Whichever thread allocates last gets the blame for a full heap. */
    const char *full = strstr(words, "OutOfMemory encountered: ");
    *host->add_death(host) = (struct pps_death){
        .kind = full || error.id > INTERNAL_ERROR ? "out-of-memory" : "fatal-error",
        .message = full ? full : words,
        .origin = full,
    };
}

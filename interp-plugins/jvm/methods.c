#include "jvm/methods.h"

#include "jvm/symbols.h"

#include <kit/text.h>

enum { ACCESS_NATIVE = 0x100, HAS_LINES = 1, BCI_BITS = 16 };

static bool is_library(const char *class_name)
{
    // clang-format off
    static const char *const packages[] = {
        "java.", "javax.", "jdk.", "sun.", "com.sun.", "jakarta.",
        "kotlin.", "kotlinx.", "scala.", "clojure.lang.", "groovy.", "org.codehaus.",
        "akka.", "ch.qos.", "com.fasterxml.", "com.google.", "com.mysql.", "com.zaxxer.",
        "io.grpc.", "io.netty.", "io.undertow.", "io.vertx.", "okhttp3.", "okio.", "org.apache.",
        "org.eclipse.", "org.h2.", "org.hibernate.", "org.jboss.", "org.jpype.", "org.mariadb.",
        "org.postgresql.", "org.slf4j.", "org.springframework.", "py4j.", "reactor.",
        "redis.clients.",
    };
    // clang-format on
    for (size_t i = 0; i < PPS_COUNT(packages); i++) {
        if (pps_starts_with(class_name, packages[i]))
            return true;
    }
    return false;
}

/* Only the releases in between have this bit in their tables. */
static bool is_hidden(const struct jvm *jvm, const struct jvm_method *method, uint64_t flags)
{
    enum { HIDDEN_IN_CONSTANT_PART = 1 << 12, HIDDEN_AFTER_INTRINSIC = 1 << 3 };
    if (jvm_has(jvm, "ConstMethod::_flags._flags"))
        return (flags & HIDDEN_IN_CONSTANT_PART) ||
               strcmp(method->function, "jdk.internal.vm.Continuation.enterSpecial") == 0;
    const int64_t hidden = jvm_constant(jvm, "Method::_hidden", 0);
    if (hidden)
        return jvm_get(jvm, method->address, "Method::_flags") & (uint64_t)hidden;
    const uint64_t intrinsic = jvm_member(jvm, method->address, "Method::_intrinsic_id");
    return pps_byte_at(jvm->host, intrinsic + 1) & HIDDEN_AFTER_INTRINSIC;
}

static const char *file_of(const struct jvm *jvm, uint64_t klass, uint64_t pool)
{
    const uint64_t index = jvm_get(jvm, pool, "ConstantPool::_source_file_name_index") |
                           jvm_get(jvm, klass, "InstanceKlass::_source_file_name_index");
    return jvm_pool_symbol(jvm, pool, index);
}

const struct jvm_method *jvm_method_at(const struct jvm *jvm, uint64_t address)
{
    static const char methods;
    void **known = pps_cell(jvm->host, &methods, address);
    if (*known || address % PPS_WORD)
        return *known;
    const uint64_t constant = jvm_get(jvm, address, "Method::_constMethod");
    const uint64_t pool = jvm_get(jvm, constant, "ConstMethod::_constants");
    const uint64_t klass = jvm_get(jvm, pool, "ConstantPool::_pool_holder");
    struct jvm_method method = {
        .address = address,
        .klass = klass,
        .pool = pool,
        .class_name = jvm_class_name(jvm, klass),
        .name = jvm_pool_symbol(jvm, pool, jvm_get(jvm, constant, "ConstMethod::_name_index")),
    };
    if (!method.class_name || !method.name || !*method.class_name || !*method.name)
        return NULL;
    const uint64_t flags = jvm_get(jvm, constant, "ConstMethod::_flags._flags|ConstMethod::_flags");
    method.bytecodes = constant + jvm_size(jvm, "ConstMethod");
    method.code_size = (uint16_t)jvm_get(jvm, constant, "ConstMethod::_code_size");
    method.function = pps_format(jvm->host, "%s.%s", method.class_name, method.name);
    method.file = file_of(jvm, klass, pool);
    method.is_native = jvm_get(jvm, address, "Method::_access_flags") & ACCESS_NATIVE;
    method.is_hidden = is_hidden(jvm, &method, flags);
    method.is_library = is_library(method.class_name);
    method.has_lines = flags & HAS_LINES;
    return *known = pps_copy(jvm->host, &method, sizeof method);
}

/* The table follows the bytecodes. Its pairs are differences, and in no order. */
static uint32_t search_lines(const struct jvm *jvm, const struct jvm_method *method, uint32_t bci)
{
    enum { ESCAPE = 0xff, LINE_BITS = 3, LINE_MASK = 7, MOST_PAIRS = 1 << 16, PAIR_BYTES = 7 };
    const uint64_t start = method->bytecodes + method->code_size;
    const uint64_t constant = method->bytecodes - jvm_size(jvm, "ConstMethod");
    const uint64_t size =
        constant + jvm_get(jvm, constant, "ConstMethod::_constMethod_size") * PPS_WORD - start;
    if (size > (uint64_t)MOST_PAIRS * PAIR_BYTES * PAIR_BYTES)
        return 0;
    struct pps_cursor cursor = {.host = jvm->host, .bytes = {start, (uint32_t)size}};
    uint32_t at = 0;
    uint32_t line = 0;
    uint32_t best_at = 0;
    uint32_t best_line = 0;
    for (uint8_t byte; (byte = pps_next_byte(&cursor)) != 0;) {
        at += byte == ESCAPE ? (uint32_t)jvm_next_signed(jvm, &cursor) : byte >> LINE_BITS;
        line += byte == ESCAPE ? (uint32_t)jvm_next_signed(jvm, &cursor) : byte & LINE_MASK;
        if (at <= bci && at >= best_at) {
            best_at = at;
            best_line = line;
        }
        if (at == bci)
            break;
    }
    return cursor.failed || best_line > UINT16_MAX ? 0 : best_line;
}

uint32_t jvm_line_of(const struct jvm *jvm, const struct jvm_method *method, int32_t bci)
{
    static const char lines;
    if (!method->has_lines)
        return 0;
    const uint16_t index = bci < 0 ? 0 : (uint16_t)bci;
    void **known = pps_cell(jvm->host, &lines, method->address << BCI_BITS | index);
    if (!*known) {
        const uint32_t line = search_lines(jvm, method, index);
        *known = pps_copy(jvm->host, &line, sizeof line);
    }
    return *(const uint32_t *)*known;
}

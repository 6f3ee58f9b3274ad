#include "v8/layout.h"

#include <string.h>

static const char prefix[] = "v8dbg_";

/* A name that ends in "__" is followed by a C++ type, which changes between releases. */
struct field {
    const char *name;
    size_t offset;
    bool required;
};

#define NEED(name, member)                                                                         \
    {                                                                                              \
        name, offsetof(struct v8_metadata, member), true                                           \
    }
#define WANT(name, member)                                                                         \
    {                                                                                              \
        name, offsetof(struct v8_metadata, member), false                                          \
    }

static const struct field fields[] = {
    NEED("TaggedSize", tagged_size),

    NEED("FirstNonstringType", type.first_nonstring),
    NEED("type_Symbol__", type.symbol),
    NEED("type_HeapNumber__", type.heap_number),
    NEED("type_Map__", type.map),
    NEED("type_JSFunction__", type.first_function),
    WANT("LastJSFunctionType", type.last_function),
    NEED("type_SharedFunctionInfo__", type.shared),
    NEED("type_ScopeInfo__", type.scope_info),
    NEED("type_Script__", type.script),
    WANT("type_DebugInfo__", type.debug_info),
    NEED("type_Code__", type.code),
    WANT("type_InstructionStream__", type.instruction_stream),
    NEED("type_BytecodeArray__", type.bytecode_array),
    WANT("type_InterpreterData__", type.interpreter_data),
    NEED("type_ByteArray__", type.byte_array),
    WANT("type_TrustedByteArray__", type.trusted_byte_array),
    WANT("type_WasmExportedFunctionData__", type.wasm_export),
    WANT("type_JSRegExp__", type.regexp),
    WANT("type_IrRegExpData__", type.regexp_data),
    WANT("type_JSTypedArray__", type.typed_array),
    WANT("type_Oddball__", type.oddball),
    WANT("type_FixedArray__", type.fixed_array),
    WANT("type_FixedDoubleArray__", type.double_array),
    WANT("type_ContextCell__", type.context_cell),
    WANT("type_JSProxy__", type.proxy),
    WANT("type_JSGlobalObject__", type.global),
    WANT("type_JSGlobalProxy__", type.global_proxy),
    WANT("type_JSArray__", type.array),
    WANT("type_JSError__", type.error),
    WANT("type_JSDate__", type.date),
    WANT("type_JSMap__", type.js_map),
    WANT("type_JSSet__", type.js_set),
    WANT("type_JSBoundFunction__", type.bound_function),
    WANT("type_JSPromise__", type.promise),
    WANT("type_PromiseReaction__", type.reaction),
    WANT("type_PromiseCapability__", type.capability),
    WANT("type_JSAsyncFunctionObject__", type.async_function),
    WANT("type_JSAsyncGeneratorObject__", type.async_generator),
    WANT("type_AsyncGeneratorRequest__", type.generator_request),
    WANT("type_WasmModuleObject__", type.wasm_module),
    WANT("type_AccessorPair__", type.accessor_pair),
    WANT("type_WasmInstanceObject__", type.wasm_instance),
    WANT("type_JSMessageObject__", type.message),
    WANT("type_CallSiteInfo__", type.call_site),
    WANT("type_ErrorStackData__", type.stack_data),
    WANT("FirstContextType", type.first_context),
    WANT("LastContextType", type.last_context),

    NEED("class_Map__instance_type__", map.type),
    WANT("class_Map__instance_size_in_words__", map.size_in_words),
    WANT("class_Map__inobject_properties_start_or_constructor_function_index__",
         map.inobject_start),
    WANT("class_Map__bit_field3__", map.bit_field3),
    WANT("class_Map__constructor_or_back_pointer__", map.constructor),
    WANT("class_Map__instance_descriptors__", map.descriptors),
    WANT("class_Map__prototype__", map.prototype),
    WANT("bit_field3_is_dictionary_map_shift", map.dictionary_shift),
    WANT("bit_field3_number_of_own_descriptors_mask", map.descriptor_count_mask),
    WANT("bit_field3_number_of_own_descriptors_shift", map.descriptor_count_shift),

    WANT("class_JSReceiver__raw_properties_or_hash__", property.properties),
    WANT("class_JSObject__elements__", property.elements),
    WANT("class_DescriptorArray__header_size__", property.descriptors_start),
    WANT("prop_desc_size", property.descriptor_size),
    WANT("prop_desc_key", property.key),
    WANT("prop_desc_details", property.details),
    WANT("prop_desc_value", property.value),
    WANT("prop_index_mask", property.index_mask),
    WANT("prop_index_shift", property.index_shift),
    WANT("prop_location_mask", property.location_mask),

    NEED("class_FixedArrayBase__length__", array.length),
    NEED("class_FixedArray__data__", array.data),

    NEED("class_String__length__", string.length),
    NEED("class_SeqOneByteString__chars__", string.characters),
    NEED("class_ConsString__first__", string.first),
    NEED("class_ConsString__second__", string.second),
    NEED("class_SlicedString__parent__", string.parent),
    NEED("class_SlicedString__offset__", string.offset),
    NEED("class_ThinString__actual__", string.actual),
    NEED("class_ExternalString__resource__", string.resource),
    NEED("StringRepresentationMask", string.representation_mask),
    NEED("OneByteStringTag", string.one_byte),
    NEED("ConsStringTag", string.cons),
    NEED("SlicedStringTag", string.sliced),
    NEED("ThinStringTag", string.thin),
    NEED("ExternalStringTag", string.external),

    NEED("class_JSFunction__shared__", function.shared),
    WANT("class_JSFunction__context__", function.context),
    NEED("class_SharedFunctionInfo__name_or_scope_info__", function.name),
    WANT("class_SharedFunctionInfo__script__", function.script),
    WANT("class_SharedFunctionInfo__script_or_debug_info__", function.script),
    NEED("class_SharedFunctionInfo__flags__", function.flags),
    NEED("scopeinfo_idx_ncontextlocals", function.scope_local_count),
    NEED("scopeinfo_idx_first_vars", function.scope_first_local),

    NEED("class_Script__source__", script.source),
    NEED("class_Script__name__", script.name),

    WANT("class_Code__flags__", code.flags),
    WANT("class_Code__instruction_start__", code.start),
    WANT("class_Code__instruction_size__", code.size),
    WANT("class_InstructionStream__instruction_start__", code.stream_header),
    WANT("CodeKindFieldMask", code.kind_mask),
    WANT("CodeKindBaseline", code.baseline_kind),
    WANT("class_BytecodeArray__data__", code.bytecodes),
    WANT("DeoptimizationDataLiteralArrayIndex", code.literals),
    WANT("DeoptimizationDataSharedFunctionInfoIndex", code.function),
    WANT("DeoptimizationDataSharedFunctionInfoWrapperIndex", code.function),
    WANT("DeoptimizationDataWrappedSharedFunctionInfoIndex", code.function),
    WANT("DeoptimizationDataInliningPositionsIndex", code.inlining),

    NEED("off_fp_context", frame.context),
    NEED("off_fp_function", frame.function),
    NEED("off_fp_args", frame.arguments),
    WANT("off_fp_bytecode_array", frame.bytecode_array),
    WANT("off_fp_bytecode_offset", frame.bytecode_offset),
    WANT("frametype_BuiltinExitFrame", frame.builtin_exit),
    WANT("frametype_JavaScriptBuiltinContinuationFrame", frame.continuation),
    WANT("frametype_JavaScriptBuiltinContinuationWithCatchFrame", frame.catching_continuation),
    WANT("frametype_ConstructFrame", frame.construct),
    WANT("frametype_FastConstructFrame", frame.fast_construct),
    WANT("frametype_WasmFrame", frame.wasm),
    WANT("frametype_WasmToJsFrame", frame.wasm_to_js),

    WANT("class_Oddball__kind__", oddball.kind),
    WANT("class_Oddball__kind_offset__", oddball.kind),
    WANT("OddballFalse", oddball.is_false),
    WANT("OddballTrue", oddball.is_true),
    WANT("OddballNull", oddball.is_null),
    WANT("OddballUndefined", oddball.is_undefined),

    WANT("class_Symbol__name__", symbol_description),
    WANT("class_HeapNumber__value__", number_value),
    WANT("class_JSRegExp__source__", regexp_source),
    WANT("class_RegExpData__source__", regexp_data_source),
    WANT("class_JSArrayBufferView__byte_length__", view_length),
    WANT("class_JSTypedArray__external_pointer__", typed_array_data),
    WANT("class_JSMessageObject__raw_type__", message_type),
};

enum {
    FIELD_COUNT = sizeof fields / sizeof *fields,
    /* JSFunction, the class constructors, and the constructors of promises and arrays. */
    FUNCTION_TYPE_COUNT = 16,
    VALUE_LIMIT = 1 << 30, /* keeps sums of them from overflowing */
};

struct reading {
    struct pps_host *host;
    struct v8_metadata *metadata;
    bool found[FIELD_COUNT];
};

static bool names_field(const char *symbol, const char *field)
{
    while (*field && *field == *symbol) {
        field++;
        symbol++;
    }
    return !*field && (!*symbol || field[-1] == '_');
}

static bool read_symbol(void *context, const struct pps_symbol *symbol)
{
    struct reading *reading = context;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        int32_t value;
        if (names_field(symbol->name + strlen(prefix), fields[i].name) &&
            reading->host->read(reading->host, symbol->address, &value, sizeof value) &&
            value > -VALUE_LIMIT && value < VALUE_LIMIT) {
            memcpy((char *)reading->metadata + fields[i].offset, &value, sizeof value);
            reading->found[i] = true;
            break;
        }
    }
    return true;
}

const char *v8_read_metadata(struct pps_host *host, const struct pps_module *module,
                             const struct v8_release *release, struct v8_metadata *metadata)
{
    struct reading reading = {.host = host, .metadata = metadata};
    *metadata = release->defaults;
    host->each_variable(host, module, prefix, sizeof(int32_t), read_symbol, &reading);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (fields[i].required && !reading.found[i])
            return host->format(host, PPS_FOR_TARGET, "%s%s", prefix, fields[i].name);
    }
    if (!metadata->type.last_function)
        metadata->type.last_function = metadata->type.first_function + FUNCTION_TYPE_COUNT - 1;
    return NULL;
}

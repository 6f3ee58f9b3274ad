// Frames with mangled names. The Rust ones are symbols as rustc writes them, old and new.
#undef _GNU_SOURCE
#include "target.h"

FRAME void legacy() __asm__("_ZN5queue6Worker4wait17h0123456789abcdefE");
FRAME void modern() __asm__("_RNvNtCs1234_5queue4pool5drain");

void legacy()
{
    announce();
    pause();
    KEEP_FRAME();
}

void modern()
{
    legacy();
    KEEP_FRAME();
}

namespace store
{
template <typename Key> struct Table {
    FRAME void lookup(const Key &)
    {
        modern();
        KEEP_FRAME();
    }
};
} // namespace store

int main()
{
    store::Table<int>().lookup(1);
}

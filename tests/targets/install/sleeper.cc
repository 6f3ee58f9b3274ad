#include <cstdio>

namespace space
{
int wait(int status)
{
    std::puts("{}");
    std::fflush(stdout);
    return std::getchar() == EOF ? status : 0;
}
} // namespace space

int main()
{
    return space::wait(1);
}

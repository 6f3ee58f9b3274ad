/* A Lua extension that calls back into Lua. */
#include <lauxlib.h>

static int through_c(lua_State *lua)
{
    lua_call(lua, 0, 0);
    return 0;
}

int luaopen_bridge(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"through_c", through_c}, {NULL, NULL}};
    luaL_newlib(lua, functions);
    return 1;
}

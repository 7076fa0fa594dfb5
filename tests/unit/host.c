#include "host.h"

#include "faults.h"
#include "io/hash.h"

#include <lauxlib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char SETTING[] =
    "dictum.threads(1) X = dictum.randn(9, 16) D = X:columns '1:6' S = omp(D, X, {sparsity = 2}) "
    "y = X:row(1):gt(0) + 1 image = dictum.image(dictum.rand(12, 12)) path = os.tmpname() "
    "os.remove(path) path = path .. '.npz'";

static const char *const SCRIPTS[] = {
    "dictum.hcat(X, D * S):sort(2):svd()",
    "dictum.llc(D, X) dictum.lasso(D, X) lasso_shoot(D, X)",
    "mod_update(D, X, S) ksvd_step(D, X, S) dictum.online_update(D, X, S)",
    "dictum.kmeans(X, 2, {iterations = 1})",
    "dictum.grad(function(A) return dictum.lasso(A, X):norm() end, D)",
    ("local crf = dictum.crf {unary = X, grid = {4, 4}, pairwise = 1 - dictum.eye(9)} "
     "bp_infer(crf) dictum.mean_field(crf) dictum.graph_cut(crf)"),
    "dictum.svm(X, y) dictum.complete_codes(D, X, y, {w = dictum.zeros(15, 1)})",
    "dictum.svm(dictum.randn(64, 16), dictum.range(1, 16) % 3 + 1)",
    ("dictum.dense_sift(image) dictum.region_edges((dictum.slic(image, {size = 4}))) "
     "dictum.space_time_histograms(dictum.flow(image, image), dictum.grid(image), {of = 'flow'})"),
    "dictum.save(path, {X = X}) dictum.load(path) os.remove(path)",
    "dictum.grad(function(A) return dictum.llc(A, X):norm() end, D)",
    ("local A = X:reshape(3, 3, 16) dictum.save(path, {A = dictum.array(A:totable())}) "
     "dictum.load(path).A:set(1, ':', ':', 0):sort(3) os.remove(path)"),
    ("dictum.grad(function(A) return (A:permute(3, 1, 2) - A(1, 1):sum(3)):cumsum(2):norm() end, "
     "X:reshape(3, 3, 16))"),
    ("for _, kind in ipairs {'.png', '.jpg', '.tif'} do dictum.save(path .. kind, image) "
     "dictum.load(path .. kind) os.remove(path .. kind) end"),
    ("for _, kind in ipairs {'.png', '.tif'} do dictum.write_mask(path .. kind, y, {void = 1}) "
     "dictum.read_mask(path .. kind) os.remove(path .. kind) end"),
    ("dictum.grad(function(A) local G = A:t() * A return A:svd():sum() + A:qr():sum() + "
     "A:pinv():sum() + "
     "G:chol():sum() + select(2, G:eigen()):sum() + G:logdet() + A:nuclear_norm() end, D)"),
    ("dictum.grad(function(A) return dictum.from_spectrogram(dictum.spectrogram(A, {size = "
     "4})):sum() "
     "+ dictum.scatter_add(A, y):norm() end, X:row(1))"),
    ("dictum.save(path .. '.wav', X / 9, {rate = 10}) dictum.read_sound(path .. '.wav') "
     "os.remove(path .. '.wav')"),
    NULL};

static lua_State *open_library(void) {
  lua_State *lua = open_faulty_library();
  assert_int_equal(luaL_dostring(lua, SETTING), LUA_OK);
  return lua;
}

/* Refuses every allocation from the nth on, Lua's and the operations' alike, for each n in turn.
 * LeakSanitizer then finds anything that was left behind. */
void raises_each_failed_allocation(void **state) {
  (void)state;
  lua_State *lua = open_library();
  for (const char *const *script = SCRIPTS; *script; script++) {
    long granted = 0;
    for (int status = LUA_ERRMEM; status != LUA_OK; granted++) {
      lua_settop(lua, 0);
      assert_int_equal(luaL_loadstring(lua, *script), LUA_OK);
      ration_allocations(granted);
      status = lua_pcall(lua, 0, 0, 0);
      ration_allocations(-1);
      if (status != LUA_OK && !strstr(lua_tostring(lua, -1), "memory"))
        fail_msg("%s", lua_tostring(lua, -1));
    }
    assert_true(granted > 10);
  }
  lua_close(lua);
}

void survives_faults_in_every_operation(void **state) {
  (void)state;
  lua_State *lua = open_faulty_library();
  if (luaL_dofile(lua, "tests/unit/every_operation.lua")) fail_msg("%s", lua_tostring(lua, -1));
  lua_close(lua);
}

void keeps_apart_from_the_hosts_rand(void **state) {
  (void)state;
  lua_State *lua = open_library();
  double sums[2];
  for (int run = 0; run < 2; run++) {
    srand(7 + run);
    rand();
    const int second = rand();
    srand(7 + run);
    rand();
    assert_int_equal(luaL_dostring(lua, "return dictum.svm(X, y):abs():sum()"), LUA_OK);
    assert_int_equal(rand(), second);
    sums[run] = lua_tonumber(lua, -1);
  }
  assert_true(sums[0] > 0 && sums[0] == sums[1]);
  lua_close(lua);
}

void stops_hashing_when_cancelled(void **state) {
  (void)state;
  const atomic_int cancel = 1;
  dt_context context = {.threads = 1, .allocate = malloc, .cancel = &cancel};
  char hex[DT_HASH_DIGITS + 1];
  assert_int_equal(dt_hash_file(&context, "/proc/self/exe", hex), DT_CANCELLED);
  dt_release(&context, NULL);
}

#include "binary/demangle.h"
#include "testing.h"

static void assert_reads_as(const char *symbol, const char *expected) {
    Buffer out = {0};
    buffer_append_text(&out, ">");
    demangle(symbol, &out);
    assert_int_equal(buffer_text(&out)[0], '>');
    assert_string_equal(buffer_text(&out) + 1, expected);
    buffer_deinit(&out);
}

TEST(reads_cpp_and_rust) {
    assert_reads_as("_ZNK3gfx5Shape4drawEi", "gfx::Shape::draw(int) const");
    assert_reads_as("_Z3maxIiET_S0_S0_", "int max<int>(int, int)");
    assert_reads_as("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_reads_as("_RNvNtCs1234_5crate6module8function", "crate::module::function");
}

TEST(leaves_the_rest_alone) {
    static const char *const NAMES[] = {
        "", "main", "_Z", "_ZN3fooE3", "_Rubbish", ".cold", "@", "example.com/a@v1/b.F",
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        assert_reads_as(NAMES[i], NAMES[i]);
}

TEST(drops_clone_suffixes_and_versions) {
    assert_reads_as("parse.cold", "parse");
    assert_reads_as("parse.cold.3", "parse");
    assert_reads_as("parse.localalias.cold", "parse");
    assert_reads_as("parse.localalias", "parse");
    assert_reads_as("parse.constprop.0.isra.0.cold", "parse");
    assert_reads_as("_Z1fv.part.12", "f()");
    assert_reads_as("_ZN1a1b17h0123456789abcdefE.llvm.998877", "a::b");
    assert_reads_as("memcpy@@GLIBC_2.14", "memcpy");
    assert_reads_as("_Znwm@plt", "operator new(unsigned long)@plt");
}

TEST(a_dotted_name_is_not_a_clone) {
    assert_reads_as("main.part", "main.part");
    assert_reads_as("main.cold.func1", "main.cold.func1");
    assert_reads_as("main.partition", "main.partition");
    assert_reads_as("_ZN26_$LT$mime..part..Body$GT$_3new17h0123456789abcdefE",
                    "<mime::part::Body>_::new");
}

// Each parameter is a template of two copies of the one before.
TEST(a_name_that_doubles_over_and_over_stays_mangled) {
    static const char DIGITS[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Buffer symbol = {0};
    buffer_append_text(&symbol, "_Z1f1PIiiE");
    for (size_t i = 0; DIGITS[i]; i++) {
        buffer_printf(&symbol, "S_IS%c_S%c_E", DIGITS[i], DIGITS[i]);
        if (i == 0)
            assert_reads_as(buffer_text(&symbol), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
    }
    assert_reads_as(buffer_text(&symbol), buffer_text(&symbol));
    buffer_deinit(&symbol);
}

static void append_pack_of_doublings(Buffer *symbol, const char *digits) {
    buffer_append_text(symbol, "_Z1fDp1QI1PIiiE");
    for (; *digits; digits++)
        buffer_printf(symbol, "S0_IS%c_S%c_E", *digits, *digits);
    buffer_append_text(symbol, "E");
}

TEST(so_does_one_that_doubles_inside_a_pack_expansion) {
    Buffer symbol = {0};
    append_pack_of_doublings(&symbol, "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    assert_reads_as(buffer_text(&symbol), buffer_text(&symbol));
    symbol.size = 0;
    append_pack_of_doublings(&symbol, "1234567");
    Buffer readable = {0};
    demangle(buffer_text(&symbol), &readable);
    assert_contains(buffer_text(&readable), "Q<P<int, int>, P<P<int, int>, P<int, int> >, ");
    buffer_deinit(&readable);
    buffer_deinit(&symbol);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_cpp_and_rust),
        cmocka_unit_test(leaves_the_rest_alone),
        cmocka_unit_test(drops_clone_suffixes_and_versions),
        cmocka_unit_test(a_dotted_name_is_not_a_clone),
        cmocka_unit_test(a_name_that_doubles_over_and_over_stays_mangled),
        cmocka_unit_test(so_does_one_that_doubles_inside_a_pack_expansion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

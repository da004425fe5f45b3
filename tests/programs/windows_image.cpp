// Built for Windows with no C runtime, and never run: it is there for its PDB and its exports.
#define EXPORTED __declspec(dllexport) __attribute__((noinline))

static volatile int sink;

namespace geometry {
inline int square(int x) {
    sink = x;
    return x * x;
}

template <typename Value> struct Pair {
    Value first, second;
    Value norm() const {
        Value sum = square(first);
        sink = sum;
        return sum + square(second);
    }
    EXPORTED Value scaled(Value factor) const {
        sink = factor;
        return norm() * factor;
    }
};
} // namespace geometry

__attribute__((noinline)) static int hidden(int count) {
    volatile int frame[8] = {};
    for (int i = 0; i < count; i++)
        frame[i % 8] = geometry::Pair<int>{i, sink}.norm();
    return frame[1];
}

extern "C" EXPORTED int __stdcall shown(int count) {
    sink = hidden(count);
    return geometry::Pair<int>{count, sink}.scaled(3) + 1;
}

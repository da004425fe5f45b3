// Templates, lambdas and the standard containers, nearly all of them inlined.
#include "burn.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace shop {

struct Item {
    std::string name;
    uint64_t price;
};

class Stock {
  public:
    void add(uint64_t seed) {
        items.push_back({std::to_string(seed * 2654435761u % 100003), seed * 40503 % 9973});
    }

    KEEP void sort() {
        std::sort(items.begin(), items.end(),
                  [](const Item &a, const Item &b) { return a.price < b.price; });
    }

    template <typename Key> KEEP size_t count_distinct(Key key) const {
        std::map<decltype(key(items[0])), int> counts;
        for (const Item &item : items)
            counts[key(item)]++;
        return counts.size();
    }

  private:
    std::vector<Item> items;
};

} // namespace shop

int main() {
    size_t distinct = 0;
    while (thread_milliseconds() < 400) {
        shop::Stock stock;
        for (uint64_t i = 0; i < 20000; i++)
            stock.add(i);
        stock.sort();
        distinct += stock.count_distinct([](const shop::Item &item) { return item.name; });
        distinct += stock.count_distinct([](const shop::Item &item) { return item.price; });
    }
    return distinct == 0;
}

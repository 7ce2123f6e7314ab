#include "effclust/chunks.hpp"

#include "check.hpp"
#include "samples.hpp"

namespace {

using namespace effclust;

TEST(chunks_give_the_in_memory_fit) {
  const Matrix<double> x = test::groups<double>(1000, 6, 4, 0.5);
  const AskChunks ask = [&](const Message& request) {
    std::vector<Message> replies;
    for_each_block({0, x.rows}, 333, [&](Range rows) {
      const MatrixView<double> part{x.row(rows.begin), rows.size(), x.cols};
      replies.push_back(answer({part, rows.begin, {}}, request));
    });
    return replies;
  };
  KMeansOptions hard;
  hard.n_clusters = 4;
  CHECK(test::finds_groups(nearest_centers(x.view(), kmeans_over_chunks(ask, hard).centers), 4));
  hard.init = [&](int /*start*/) { return Matrix<double>(4, x.cols); };  // Three are empty.
  CHECK(test::near(kmeans_over_chunks(ask, hard).inertia, kmeans(x.view(), hard).inertia));

  FuzzyOptions fuzzy;
  fuzzy.n_clusters = 4;
  fuzzy.init = [&](int /*start*/) { return test::first_rows(x, 4); };
  CHECK(test::near(fuzzy_cmeans_over_chunks(ask, fuzzy).objective,
                   fuzzy_cmeans(x.view(), fuzzy).objective));
  CHECK(test::throws("cut short", [&] { answer({x.view(), 0, {}}, Message{1, 0}); }));
}

}  // namespace

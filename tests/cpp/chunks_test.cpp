#include "effclust/chunks.hpp"

#include "check.hpp"
#include "chunks/messages.hpp"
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
}

// Each number of each message of a whole fit is spoilt in turn. The sanitizers see any bad read.
TEST(a_damaged_message_is_refused_or_is_some_other_message) {
  const Matrix<double> x = test::groups<double>(6, 2, 2, 0.5);
  const Chunk chunk{x.view(), 0, {}};
  FuzzyOptions fuzzy;
  fuzzy.n_clusters = 2;
  fuzzy.max_iter = 1;
  KMeansOptions hard;
  hard.n_clusters = 2;
  hard.max_iter = 1;
  hard.init = [&](int /*start*/) { return Matrix<double>(2, x.cols); };

  Index refusals = 0;
  for (const double damage : {-1.0, 0.0, 7.0, 1e30, double{NAN}}) {
    for (Index target = 0, sent = 1; target < sent; ++target) {
      sent = 0;
      const auto carry = [&](Message message) {
        if (Range{sent, sent + length(message)}.contains(target)) message[target - sent] = damage;
        sent += length(message);
        return message;
      };
      const AskChunks ask = [&](const Message& request) {
        return std::vector<Message>{carry(answer(chunk, carry(request)))};
      };
      refusals += test::throws("between chunks", [&] {
        kmeans_over_chunks(ask, hard);
        fuzzy_cmeans_over_chunks(ask, fuzzy);
      });
      sent = std::max(sent, sent > target ? target + 2 : 0);
    }
  }
  CHECK(refusals > 1000);
}

TEST(a_message_must_be_whole_and_of_this_version) {
  const Matrix<double> x = test::groups<double>(6, 2, 2, 0.5);
  const auto refused = [&](const std::string& words, const Message& message) {
    return test::throws(words, [&] { answer({x.view(), 0, {}}, message); });
  };
  Request request;
  request.question = Question::kSums;
  request.centers = x;
  Message message = encode(request);
  message.pop_back();
  CHECK(refused("cut short", message));
  message[0] = 1;
  CHECK(refused("same version", message));
  request.centers.rows = 1000;
  CHECK(refused("damaged", encode(request)));
}

}  // namespace

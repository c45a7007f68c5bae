#include <gmock/gmock.h>

#include <algorithm>
#include <format>

#include "corpus/corpus.hpp"
#include "corpus/noise.hpp"
#include "lexsweep/error.hpp"
#include "models/word_learning/presentation.hpp"

namespace lexsweep::word_learning {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Formats each of `situations` as "WORDS : OBJECTS; ", for example "look cup : cup bowl; ".
std::string format_situations(const Corpus& corpus, const Situations& situations) {
  std::string text;
  for (std::size_t index = 0; index < situations.size(); ++index) {
    for (const Id word : situations[index].words) text += corpus.words.get_name(word) + " ";
    text += ":";
    for (const Id object : situations[index].objects) text += " " + corpus.objects.get_name(object);
    text += "; ";
  }
  return text;
}

struct InputCase {
  std::string file, contents, expected_message{};
};

TEST(CorpusReader, ParsesAllFormatsToEqualSituations) {
  for (const InputCase& input : std::vector<InputCase>{
           {"a.csv", "utterance,scene\nlook cup,cup bowl\noh,\ncup,cup\n"},
           {"a.CSV", "id,Scene,Utterance\r1,CUP  Bowl,\"Look cup\"\r2,NA,oh\r3,cup,CUP"},
           {"a.csv", "\uFEFFutterance;scene\r\nlook\u00A0cup;cup bowl\r\noh;--\r\ncup;cup\r\n"},
           {"a.tsv", "utterance\tscene\nlook cup\tcup bowl\nutterance\tscene\noh\t\ncup\tcup\n"},
           {"a.txt", "look cup\nCUP BOWL\n\noh\n--\n\ncup\nCUP\n\n"},
           {"a.txt", "look cup\ncup bowl\n\noh\n--\n\ncup\ncup\n"},
           // Output of R's write.table (space- and tab-separated) and write.csv2.
           {"a.txt",
            "\"utterance\" \"scene\"\n\"1\" \"look cup\" \"cup bowl\"\n\"2\" \"oh\" NA\n\"3\" "
            "\"cup\" \"cup\"\n"},
           {"a.tsv", "utterance\tscene\n1\tlook cup\tcup bowl\n2\toh\tNA\n3\tcup\tcup\n"},
           {"a.csv",
            "\"\";\"utterance\";\"scene\"\n\"1\";\"look cup\";\"cup, "
            "bowl\"\n\"2\";\"oh\";NA\n\"3\";\"cup\";\"cup\"\n"},
           // List literals written by pandas, NumPy and R.
           {"a.csv",
            ",utterance,scene\n0,\"['look', 'cup']\",['cup' "
            "'bowl']\n1,['oh'],[]\n2,cup,\"c(\"\"cup\"\")\"\n"},
           {"a.dev",
            "1-----\nSENTENCE: look cup\nSEM_REP:  ,cup,bowl\n2-----\nSENTENCE: "
            "oh\nSEM_REP:\n3-----\nSENTENCE: cup\nSEM_REP: ,cup\n"},
           {"a", "# one\nlook cup\nCUP BOWL #end of two\noh\n# three\n--\n \n\ncup\r\nCUP"}}) {
    const Corpus corpus = read_corpus(input.file, input.contents);
    EXPECT_EQ(format_situations(corpus, corpus.situations),
              "look cup : cup bowl; oh :; cup : cup; ")
        << input.contents;
  }
}

std::string repeat_token(std::string_view name, std::size_t count) {
  std::string text;
  while (count-- > 0) text += std::format("{} ", name);
  return text;
}

TEST(CorpusReader, ReportsFileLineAndCauseOfInvalidInput) {
  for (const InputCase& input : std::vector<InputCase>{
           {"a.txt", "look\nCUP\n\noh\n\ncup\nCUP\n", "a.txt:4: this block has 1 line,"},
           {"a.txt", "look\nCUP\noh\n", "a.txt:1: this block has 3 lines"},
           {"a.txt", "1\t2\n3\t4\n1\t3\n2\t4\n",
            "a.txt:1: cannot detect the corpus format. Set corpus_format"},
           {"a.txt", "It was a dark night.\nThe rain fell.\n", "corpus_format"},
           {"a.txt", "A B\nC D\n\nA C\nB D\nA D\nB C\nA B\nC D\n", "corpus_format"},
           {"a.cha", "@Begin\n*MOT:\tsee .\n", "a.cha:1: this is a CHAT transcript"},
           {"a.txt", "# nothing\n", "a.txt:1: the corpus has no situations"},
           {"a.txt", "look\n--\n", "a.txt:1: every scene is empty"},
           {"a.txt", "--\nCUP\n", "a.txt:1: every utterance is empty"},
           {"a.txt", "look\nTEDDY BEAR, BOWL\n", "'TEDDY BEAR' could be one name or several"},
           {"a.txt", repeat_token("a", max_utterance_size + 1) + "\nCUP",
            "a.txt:1: this utterance has"},
           {"a.txt", "a\n" + repeat_token("CUP", max_scene_size + 1), "a.txt:2: this scene has"},
           {"a.csv", "words,things\nlook,cup\n",
            "has no header with the columns 'utterance' and 'scene'"},
           {"a.csv", "utterance,scene\nlook,cup\noh, look,cup\n", "a.csv:3: this row has 3"}}) {
    EXPECT_THAT([&] { read_corpus(input.file, input.contents); },
                ThrowsMessage<InputError>(HasSubstr(input.expected_message)));
  }
}

std::string read_and_format(const std::string& file, const std::string& contents,
                            const ReadOptions& options = {}) {
  const Corpus corpus = read_corpus(file, contents, options);
  return format_situations(corpus, corpus.situations);
}

TEST(CorpusReader, ParsesTrialListInAllFormats) {
  const char* from_savetxt =
      "1.000000000000000000e+00 2.000000000000000000e+00\n3.000000000000000000e+00 "
      "1.000000000000000000e+00\n";
  for (const char* contents : {"1\t2\n3\t1\n", "# two trials\n1 2\r\n\r\n3  1\r\n", "1,2\n3,1\n",
                               "\"\",\"V1\",\"V2\"\n\"1\",1,2\n\"2\",3,1\n",
                               "\"V1\" \"V2\" \"V3\"\n\"1\" 1 2 NA\n\"2\" 3 1 NA\n",
                               ",0,1\n0,1,2\n1,3,1\n", from_savetxt}) {
    EXPECT_EQ(read_and_format("a.txt", contents, {CorpusFormat::trials}), "1 2 : 1 2; 3 1 : 3 1; ")
        << contents;
  }
  EXPECT_EQ(read_and_format("a.txt", "w1 w2\nw2 w3\n", {CorpusFormat::trials}),
            "w1 w2 : w1 w2; w2 w3 : w2 w3; ");
  EXPECT_EQ(read_and_format("a.txt", "\"1\" 7\n\"2\" 8\n\"3\" 9\n", {CorpusFormat::trials}),
            "7 : 7; 8 : 8; 9 : 9; ");
  EXPECT_THAT([] { read_and_format("a.csv", "0,1\n1,2\n3,1\n", {CorpusFormat::trials}); },
              ThrowsMessage<InputError>(HasSubstr("column numbers that pandas writes")));
}

TEST(CorpusReader, PreservesSpecialCharactersInTokens) {
  EXPECT_EQ(read_and_format("a.txt", "see c# #1 # a comment\nGOAT#1 FENCE#2\n"),
            "see c# #1 : goat#1 fence#2; ");
  const std::string phonetic_corpus =
      "utterance,scene\nSip sip pʰa pha Maße Masse e\u0301 \u00e9,X\n";
  EXPECT_EQ(read_corpus("a.csv", phonetic_corpus).words.size(), 6);
  EXPECT_EQ(read_corpus("a.csv", phonetic_corpus, {.keep_case = true}).words.size(), 7);
  EXPECT_EQ(read_and_format("a.tsv", "utterance\tscene\n\"maa\" it says\tGOAT\nsay \"hi\tHAY\n"),
            "\"maa\" it says : goat; say \"hi : hay; ");
  EXPECT_EQ(read_and_format("a.tsv", "utterance\tscene\n\"so\tGOAT\nthere\"\tHAY\n"),
            "\"so : goat; there\" : hay; ");
  EXPECT_EQ(read_and_format("a.txt", "\"utterance\" \"scene\"\n\"1\" \"say \\\"hi\\\"\" \"HAY\"\n"),
            "say \"hi\" : hay; ");
}

TEST(CorpusReader, SelectsColumnsByNumberInHeaderlessTable) {
  const ReadOptions numbered_columns = {CorpusFormat::automatic, "2", "1"};
  EXPECT_EQ(read_and_format("a.csv", "goat hay,see goat\nhay,dry hay\n", numbered_columns),
            "see goat : goat hay; dry hay : hay; ");
  EXPECT_THAT(
      [&] { read_and_format("a.csv", "seen,said\ngoat,goat\nhay,hay\n", numbered_columns); },
      ThrowsMessage<InputError>(HasSubstr("looks like a header")));
}

Corpus make_two_word_corpus() { return read_corpus("a.txt", "cup bowl\nMUG DISH\n"); }

TEST(GoldReader, ParsesAllFormatsAndCountsUnlearnableLinks) {
  for (const InputCase& input : std::vector<InputCase>{
           {"g.txt", "bowl DISH\n\ncup\tmug # twice\nCup mug\nspoon spoon"},
           {"g.txt", "word object\r\nbowl dish\r\ncup mug\r\nspoon spoon\r\n"},
           {"g.txt", "Object Word\ndish bowl\nmug cup\nspoon spoon\n"},
           {"g.txt", "# object word\ndish bowl\nmug cup\nspoon spoon\n"},
           {"g.txt",
            "\"referent\" \"label\"\n\"1\" \"dish\" \"bowl\"\n\"2\" \"mug\" \"cup\"\n\"3\" "
            "\"spoon\" \"spoon\"\n"},
           {"g.txt", "Spoon SPOON\nbowl dish\ncup mug\n"},
           {"g.txt", "spoon dish\nbowl dish\ncup mug\n"},
           {"g.txt", "word object\nspoon ladle\nbowl dish\ncup mug\n"},
           {"g.csv", ",0,1\n0,bowl,dish\n1,cup,mug\n2,spoon,spoon\n"},
           {"g.csv", "0,1\nbowl,dish\ncup,mug\nspoon,spoon\n"},
           {"g.csv", ",0\nbowl,dish\ncup,mug\nspoon,spoon\n"},
           {"g.csv", "bowl;dish\ncup;mug\nspoon;spoon\n"},
           {"g.csv", "note,Object,Word\n,dish,bowl\n\"a, b\",mug,cup\n,spoon,spoon\n"}}) {
    const Gold gold = read_gold(input.file, input.contents, make_two_word_corpus());
    EXPECT_EQ(gold.link_count, 3) << input.contents;
    EXPECT_EQ(gold.learnable_links, (std::vector<Link>{{0, 0}, {1, 1}})) << input.contents;
  }
}

TEST(GoldReader, ReportsFileLineAndCauseOfInvalidInput) {
  for (const InputCase& input : std::vector<InputCase>{
           {"g.txt", "cup mug\nbig bowl dish\n", "g.txt:2: this row has 3 cells"},
           {"g.txt", "mug cup\n", "1 of these links if the object comes first"},
           {"g.txt", "fork fork\n", "g.txt:1: no link has both"},
           {"g.txt", "Gold lexicon\ncup mug\n", "g.txt:1: the corpus has no object 'lexicon'"},
           {"g.txt", "Cup names\n\ncup mug\n", "could be a title, a header or a link"},
           {"g.csv", "Wort;Objekt\ncup;mug\n", "could be a title, a header or a link"},
           {"g.csv", "word,0\ncup,mug\n", "could be a title, a header or a link"},
           {"g.txt", "\n", "g.txt:1: the gold lexicon has no links"},
           {"g.csv", "word,object\ncup,\n", "g.csv:2: a row must contain"}}) {
    EXPECT_THAT([&] { read_gold(input.file, input.contents, make_two_word_corpus()); },
                ThrowsMessage<InputError>(HasSubstr(input.expected_message)));
  }
}

// Each tolerance is 5 standard deviations, so the false failure rate is about 1 seed in 500,000.
TEST(CorpusNoise, ReplacesSpecifiedProportionWithUniformlyDrawnOtherTypes) {
  std::vector<Id> occurrences(100'000, 1);
  Random random(1, "test");
  apply_substitution_noise(occurrences, 3, 0.2, random);
  EXPECT_NEAR(std::ranges::count(occurrences, 1), 80'000, 633);
  EXPECT_NEAR(std::ranges::count(occurrences, 0), 10'000, 475);
  EXPECT_NEAR(std::ranges::count(occurrences, 2), 10'000, 475);
}

TEST(CorpusNoise, ResamplesEachPassWithIndependentStreamPerChannel) {
  const Corpus corpus = read_corpus("a.txt", repeat_token("a b c\nX Y\n", 20));
  auto settings = make_default_settings<Settings>();
  settings.speech_noise = 0.3;
  Settings both_noise_settings = settings;
  both_noise_settings.object_noise = 0.3;
  Presentation speech_noise_presentation(corpus, settings, 1),
      both_noise_presentation(corpus, both_noise_settings, 1);
  const Situations speech_noise_pass = speech_noise_presentation.generate_next_pass(),
                   both_noise_pass = both_noise_presentation.generate_next_pass();
  EXPECT_TRUE(std::ranges::equal(speech_noise_pass.get_words(), both_noise_pass.get_words()));
  EXPECT_TRUE(std::ranges::equal(speech_noise_pass.get_objects(), corpus.situations.get_objects()));
  EXPECT_FALSE(std::ranges::equal(both_noise_pass.get_objects(), corpus.situations.get_objects()));
  EXPECT_FALSE(std::ranges::equal(speech_noise_presentation.generate_next_pass().get_words(),
                                  speech_noise_pass.get_words()));
}

TEST(CorpusNoise, ShufflePreservesSituationContents) {
  const Corpus corpus = read_corpus("a.txt", "a\nA\nb b\nB\nc\nC C\nd\nD\ne\nE\nf\nF\n");
  auto settings = make_default_settings<Settings>();
  settings.shuffle = true;
  const std::string original = format_situations(corpus, corpus.situations);
  const std::string shuffled =
      format_situations(corpus, Presentation(corpus, settings, 1).generate_next_pass());
  EXPECT_NE(shuffled, original);
  EXPECT_TRUE(std::ranges::is_permutation(shuffled, original));
  EXPECT_THAT(shuffled, ::testing::AllOf(HasSubstr("b b : b;"), HasSubstr("c : c c;")));
}

}  // namespace
}  // namespace lexsweep::word_learning

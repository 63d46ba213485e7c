"""The franchise's moves, against enumeration and against simulation from the prior."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pytest

from bnp_core.models.pitman_yor_lm import franchise, layout
from bnp_core.models.pitman_yor_lm import sampler as sampling
from bnp_core.models.pitman_yor_lm.counting import count_ngrams
from bnp_core.models.pitman_yor_lm.franchise import CUSTOMERS, SHARED, TABLES
from bnp_core.models.pitman_yor_lm.sampler import LanguageModelSampler, Parameters
from bnp_core.models.pitman_yor_lm.vocabulary import END, START
from bnp_core.processes import pitman_yor
from bnp_core.processes.dirichlet import GammaPrior
from harness import check_enumeration, check_geweke, expect_mutation_detected
from harness.lm_reference import list_ngrams

A, B, VOCABULARY_SIZE = 3, 4, 5
UNIFORM = 1 / (VOCABULARY_SIZE - 1)
PRIOR = GammaPrior(2.0, 1.5)
FIXED = Parameters(np.array([0.7, 0.4, 0.55]), np.array([0.3, 1.2, 0.8]), np.array([0.3, 0.6, 0.4]))


@pytest.fixture(autouse=True)
def several_groups(monkeypatch):
    """Even these tiny texts are swept in cells."""
    monkeypatch.setattr(sampling, "_TOKENS_PER_GROUP", 4)
    monkeypatch.setattr(sampling, "_MAX_GROUPS", 3)


def enumerate_partitions(total, largest=None):
    if total == 0:
        yield ()
    for size in range(min(total, largest or total), 0, -1):
        for remainder in enumerate_partitions(total - size, size):
            yield (size, *remainder)


def count_arrangements(sizes):
    """The number of ways to seat labelled customers at tables of these sizes."""
    alike = [*sizes, *Counter(sizes).values()]
    return math.factorial(sum(sizes)) / math.prod(map(math.factorial, alike))


def compute_log_probability(sizes, discount, strength):
    """Of one restaurant's seating."""
    opening = [strength + discount * table for table in range(1, len(sizes))]
    joining = [seated - discount for size in sizes for seated in range(1, size)]
    totals = [strength + seated for seated in range(1, sum(sizes))]
    return sum(map(math.log, opening + joining)) - sum(map(math.log, totals))


def get_general_probability(ngram):
    """Any fixed numbers will do: the sampler only sees those of the n-grams that occur."""
    return 0.05 + 0.1 * (sum(ngram) % 4)


def enumerate_seatings(direct_customers, depth, adapting, sent=(), root=None):
    """Every seating from `depth` down, as {n-gram: (table sizes, borrowed)}, with its weight."""
    if depth == 0 and root is not None:
        yield {}, math.prod(root[word] for (word,) in sent)
        return
    if depth < 0:
        yield {}, UNIFORM ** len(sent)
        return
    customers = Counter(ngram for ngram in [*direct_customers, *sent] if len(ngram) == depth + 1)
    choices = [
        [
            (sizes, borrowed_values)
            for sizes in enumerate_partitions(count)
            for borrowed_values in range(len(sizes) * adapting + 1)
        ]
        for count in customers.values()
    ]
    discount, strength, borrowing = (values[depth] for values in FIXED)
    for choice in itertools.product(*choices):
        weight, tables, onward = 1.0, defaultdict(list), []
        for ngram, (sizes, borrowed_values) in zip(customers, choice):
            weight *= count_arrangements(sizes)
            if adapting:
                weight *= math.comb(len(sizes), borrowed_values) * (1 - borrowing) ** (
                    len(sizes) - borrowed_values
                )
                weight *= (borrowing * get_general_probability(ngram)) ** borrowed_values
            tables[ngram[:-1]] += sizes
            onward += [ngram[1:]] * (len(sizes) - borrowed_values)
        for sizes in tables.values():
            weight *= math.exp(compute_log_probability(sizes, discount, strength))
        for remainder, below in enumerate_seatings(
            direct_customers, depth - 1, adapting, onward, root
        ):
            yield dict(zip(customers, choice)) | remainder, weight * below


def build_sampler(sentences, order, adapting=False, root=None):
    """The sampler, and the number of each n-gram's dish."""
    tokens = np.array([word for words in sentences for word in (START, *words, END)], np.int32)
    trie = count_ngrams(tokens, VOCABULARY_SIZE, order)
    ngrams = list_ngrams([counts.level for counts in trie])
    borrowed_values = (
        [np.array([get_general_probability(ngram) for ngram in level]) for level in ngrams]
        if adapting
        else ()
    )
    initial = Parameters(*np.array(FIXED)[:, :order])
    sampler = LanguageModelSampler(trie, initial, borrowed_values, PRIOR, root_probabilities=root)
    return sampler, map_ngrams_to_dishes(sampler, trie)


def map_ngrams_to_dishes(sampler, trie):
    ngrams = list_ngrams([counts.level for counts in trie])
    levels = zip(ngrams, layout.find_dish_rows(trie, sampler.adapting))
    return dict(
        zip([level[row] for level, rows in levels for row in rows], sampler.layout.dish_ids)
    )


def get_table_sizes(sampler, state, dish):
    counts, first = state.seats.dishes[dish], sampler.layout.dishes["first_table"][dish]
    shared = state.seats.table_sizes[first:][: counts[SHARED]].tolist()
    return (*sorted(shared, reverse=True), *[1] * (counts[TABLES] - counts[SHARED]))


def check_seating(sentences, order, adapting=False, draws=12_000, root=None):
    sampler, ngrams = build_sampler(sentences, order, adapting, root)
    direct_customers = [
        (START, *words, END)[max(0, last - order) : last]
        for words in sentences
        for last in range(2, len(words) + 3)
    ]
    exact = {
        tuple(seating.get(ngram, ((), 0)) for ngram in ngrams): math.log(weight)
        for seating, weight in enumerate_seatings(direct_customers, order - 1, adapting, root=root)
    }
    state = sampler.start(np.random.default_rng(1))

    def draw(rng):
        sampler.seat_customers(state, rng, seated=True)
        return tuple(
            (
                get_table_sizes(sampler, state, dish),
                int(state.seats.borrowed[dish]) if adapting else 0,
            )
            for dish in ngrams.values()
        )

    check_enumeration(exact, draw, draws)


MIXED = [(A, A, A, A), (B, A)]
LONG_RUN = [(A,) * 9]
SHORT = [(A, A, A)]


@pytest.mark.parametrize(
    ("sentences", "order"), [(MIXED, 2), (MIXED, 3), (LONG_RUN, 1), ([(A, B), (A, B)], 3)]
)
def test_seating_matches_enumeration(sentences, order):
    check_seating(sentences, order)


def test_seating_given_the_root_distribution_matches_enumeration():
    root = np.array([0.1, 0.0, 0.2, 0.6, 0.1])
    check_seating(MIXED, 3, root=root)
    with expect_mutation_detected(franchise.seat_customers, "fixed_root[path[0]]", "uniform"):
        check_seating(MIXED, 2, draws=5000, root=root)


def test_seating_with_a_general_model_matches_enumeration():
    check_seating(SHORT, 2, adapting=True)


@pytest.mark.parametrize(
    ("right", "wrong", "adapting"),
    [
        ("counts[dish, CUSTOMERS] - discount * counts[dish, TABLES]", "counts[dish, CUSTOMERS]", 0),
        ("base += new_table_weight * bases[below]", "base += 0.1 * bases[below]", 0),
        ("restaurants[restaurant, TABLES] -= 1", "pass", 0),
        ("new_table_weight * borrowing[level] *", "new_table_weight * 0.2 *", 1),
    ],
)
def test_mutated_seating_errors_are_caught(right, wrong, adapting):
    with expect_mutation_detected(franchise.seat_customers, right, wrong):
        check_seating(SHORT if adapting else MIXED, 2, bool(adapting), draws=5000)


def test_a_wrong_choice_of_table_is_caught():
    with expect_mutation_detected(franchise.seat_customers, " * (1.0 - discount)", ""):
        check_seating(LONG_RUN, 1, draws=4000)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("rng.dirichlet(offsets[0] + customers)", "1 / self.group_count"),
        ("strengths[0] / discounts[0] + tables", "strengths[0] + tables / 2"),
    ],
)
def test_mutated_errors_in_the_auxiliary_variables_are_caught(right, wrong):
    with expect_mutation_detected(LanguageModelSampler._draw_coefficients, right, wrong):
        check_seating(MIXED, 2)


def test_cells_that_are_swept_concurrently_share_nothing():
    rng = np.random.default_rng(0)
    sampler, ngrams = build_sampler(rng.choice([0, A, B], (60, 5)).tolist(), 3)
    dishes, by_number = sampler.layout.dishes, {dish: ngram for ngram, dish in ngrams.items()}
    assert sorted(by_number) == list(range(len(dishes)))
    touched, earlier, concurrent_count = [], [], 0
    for first, last, _, after in sampler.layout.cells:
        ends = [by_number[dish] for dish in range(first, last)]
        path = {ngrams[ngram[start:]] for ngram in ends for start in range(len(ngram))}
        used = path | {("restaurant", dishes["restaurant"][dish]) for dish in path}
        earlier.append(set(after).union(*(earlier[entry] for entry in after)))
        others = [entry for number, entry in enumerate(touched) if number not in earlier[-1]]
        assert not any(used & entry for entry in others)
        concurrent_count += bool(used) and any(others)
        touched.append(used)
    assert concurrent_count > 3


def test_a_search_in_blocks_finds_the_same_table_as_a_plain_one():
    sampler, _ = build_sampler([(A,) * 20_000], 2)
    sampler.initial.discounts[:], rng = 0.9, np.random.default_rng(0)
    state = sampler.step(sampler.start(rng), rng)
    dish, sizes = state.seats.dishes[:, SHARED].argmax(), state.seats.table_sizes
    first, count = int(sampler.layout.dishes["first_table"][dish]), state.seats.dishes[dish, SHARED]
    assert count > 3 * layout.BLOCK
    assert sum(get_table_sizes(sampler, state, dish)) == state.seats.dishes[dish, CUSTOMERS]
    running = np.cumsum(sizes[first:][:count] - 0.25)
    for threshold in rng.random(500) * running[-1]:
        table = franchise._choose_table.py_func(sizes, first, count, 0.25, threshold)
        assert table - first == np.searchsorted(running, threshold, "right")


# In Geweke's test the text is simulated too, so that every context is random.
ORDER = 2
WORDS = (0, END, A, B)


def simulate_text(rng, parameters, adapting):
    """Sentences from the franchise, and each n-gram's tables as [size, whether borrowed]."""
    tables = defaultdict(list)

    def serve_customer(context):
        discount, strength, borrowing = (values[len(context)] for values in parameters)
        present = [(word, table) for word in WORDS for table in tables[(*context, word)]]
        threshold = rng.random() * (strength + sum(table[0] for _, table in present))
        for word, table in present:
            threshold -= table[0] - discount
            if threshold < 0:
                table[0] += 1
                return word
        borrowed = adapting and rng.random() < borrowing
        word = serve_customer(context[1:]) if context and not borrowed else WORDS[rng.integers(4)]
        tables[(*context, word)].append([1, borrowed])
        return word

    # A fixed number of tokens keeps the world finite; END simply starts the next sentence.
    tokens = [START]
    for _ in range(14):
        tokens.append(serve_customer((tokens[-1],)))
        if tokens[-1] == END:
            tokens.append(START)
    return np.array(tokens, np.int32), tables


def simulate_seated_state(rng, parameters, adapting):
    tokens, tables = simulate_text(rng, parameters, adapting)
    trie = count_ngrams(tokens, VOCABULARY_SIZE, ORDER)
    general = [np.full(len(counts.suffixes), UNIFORM) for counts in trie] if adapting else ()
    sampler = LanguageModelSampler(trie, parameters, general, PRIOR)
    seats = sampler.allocate_seats()
    for ngram, dish in map_ngrams_to_dishes(sampler, trie).items():
        sizes, record = [size for size, _ in tables[ngram]], sampler.layout.dishes[dish]
        shared = [size for size in sizes if size > 1]
        seats.dishes[dish] = sum(sizes), len(sizes), len(shared)
        if adapting:
            seats.borrowed[dish] = sum(borrowed for _, borrowed in tables[ngram])
        for table, size in enumerate(shared, int(record["first_table"])):
            franchise._resize_table(seats.table_sizes, table, size)
        seats.restaurants[record["restaurant"]] += sum(sizes), len(sizes)
    return sampler, sampling.State(seats, Parameters(*np.array(parameters)))


def check_whole_sweep(adapting):
    def draw_joint(rng):
        strengths = np.array([PRIOR.draw(rng) for _ in range(ORDER)])
        return Parameters(rng.random(ORDER), strengths, rng.random(ORDER))

    def advance(parameters, rng):
        sampler, state = simulate_seated_state(rng, parameters, adapting)
        return sampler.step(state, rng).parameters

    def compute_statistics(parameters):
        rows = zip(Parameters._fields[: 2 + adapting], parameters)
        return {f"{name} {depth}": row[depth] for name, row in rows for depth in range(ORDER)}

    check_geweke(draw_joint, advance, compute_statistics, chains=150, steps=8)


@pytest.mark.parametrize("adapting", [False, True])
def test_whole_sweep_keeps_the_joint_distribution(adapting):
    check_whole_sweep(adapting)


@pytest.mark.parametrize(
    ("function", "right", "wrong"),
    [
        (pitman_yor.compute_log_seating_probability, "later_tables * math.log(discount)", "0"),
        (
            pitman_yor.compute_log_seating_probability,
            "_rising(strength, ",
            "_rising(2 * strength, ",
        ),
        (LanguageModelSampler._run_pass, "1 + tables - borrowed", "1 + tables"),
    ],
)
def test_mutated_parameter_errors_are_caught(function, right, wrong):
    with expect_mutation_detected(function, right, wrong):
        check_whole_sweep(adapting=True)


@pytest.mark.parametrize("more", [[], [(A,) * 5000]])
def test_histograms_cover_the_restaurants_that_the_sweep_skips(more):
    sentences = [(A, B, A, B), (B, 0, B, B), (0, A, A), *more]
    sampler, ngrams = build_sampler(sentences, 3)
    state = sampler.start(np.random.default_rng(0))
    sizes = {ngram: get_table_sizes(sampler, state, dish) for ngram, dish in ngrams.items()}
    text = [(START, *words, END) for words in sentences]
    for depth in range(3):
        restaurants = defaultdict(list)
        seen = {
            line[first : first + depth + 1] for line in text for first in range(len(line) - depth)
        }
        for ngram in seen - {(START,)}:
            restaurants[ngram[:-1]] += sizes.get(ngram, (1,))
        expected = sum(compute_log_probability(tables, 0.4, 1.3) for tables in restaurants.values())
        actual = pitman_yor.compute_log_seating_probability(
            sampler.compute_seatings(state.seats)[depth], 0.4, 1.3
        )
        assert actual == pytest.approx(expected)

/* EnTT 3.16. Each workload gets the layout that suits it: an owning group read page by page for loops, and storages
 * without signals, used directly, for everything else. */
#include "harness.h"
#include "interleaved.h"

#include <entt/entity/registry.hpp>

#include <vector>

namespace {

enum Field { POS, VEL, ACC, ENERGY, AGE, SHIELD, PATH, LOCAL, WORLD };

/* Groups need a storage's signals; the rest is faster without them. */
template <Field field, typename Value, bool signals> struct Part { Value value; };
struct Tag {};

/* The default identifiers have room for about a million entities. */
enum class WideEntity : std::uint64_t {};
constexpr int64_t MOST_NARROW = entt::entt_traits<entt::entity>::entity_mask;
constexpr int64_t PAGE = ENTT_PACKED_PAGE;

} // namespace

template <Field field, typename Value, typename Entity, typename Allocator>
struct entt::storage_type<Part<field, Value, false>, Entity, Allocator> {
    using type = entt::basic_storage<Part<field, Value, false>, Entity, Allocator>;
};

namespace {

template <typename Entity, bool signals> struct Scene {
    using Pos = Part<POS, Vec2, signals>;
    using Vel = Part<VEL, Vec2, signals>;
    template <typename Type> using Storage = typename entt::basic_registry<Entity>::template storage_for_type<Type>;

    Job *job;
    entt::basic_registry<Entity> registry{};
    Storage<Entity> &entities = registry.template storage<Entity>();
    Storage<Pos> &pos = registry.template storage<Pos>();
    Storage<Vel> &vel = registry.template storage<Vel>();

    template <typename Type> Storage<Type> &storage() { return registry.template storage<Type>(); }

    void reserve() {
        entities.reserve(job->count);
        pos.reserve(job->count);
        vel.reserve(job->count);
    }

    Entity spawn(const Motion &motion) {
        Entity entity = entities.generate();
        pos.emplace(entity, motion.pos);
        vel.emplace(entity, motion.vel);
        return entity;
    }

    void spawn_many(int64_t count, Entity *made, const Pos *places, const Vel *speeds) {
        entities.generate(made, made + count);
        pos.insert(made, made + count, places);
        vel.insert(made, made + count, speeds);
    }

    /* The entity with the data of index i is then Entity(i). */
    void fill() {
        reserve();
        for (int64_t i = 0; i < job->count; i++) spawn(motion_at(i));
    }

    /* Each entity is the second in its slot. */
    void fill_reused() {
        fill();
        for (int64_t i = job->count; i-- > 0;) pos.erase(Entity(i)), vel.erase(Entity(i)), entities.erase(Entity(i));
        for (int64_t i = 0; i < job->count; i++)
            require(entt::to_version(spawn(motion_at(i))) > 0, "the slots were not reused");
    }

    std::vector<Entity> shuffled_handles() const {
        const int32_t *order = shuffled(job->count);
        std::vector<Entity> handles(job->count);
        for (int64_t i = 0; i < job->count; i++) handles[i] = pos.data()[order[i]];
        return handles;
    }

    void answer_with_rows() {
        for (auto [entity, place] : pos.each()) {
            Motion motion{place.value, vel.get(entity).value};
            answer_with(job, &motion, sizeof motion);
        }
    }
};

/* An owning group keeps its `count` entities at the front of each of its storages, in one order. */
template <typename Loop, typename... Storages> void over_pages(int64_t count, Loop loop, Storages &...storages) {
    for (int64_t first = 0; first < count; first += PAGE)
        loop(at_most(count - first, PAGE), reinterpret_cast<float *>(storages.raw()[first / PAGE])...);
}

/* Lambdas, so that over_pages inlines them. */
constexpr auto advance = [](int64_t count, float *value, float *rate) { advance_all(count, value, rate); };
constexpr auto drag = [](int64_t count, float *vel) { drag_all(count, vel); };
constexpr auto wrap = [](int64_t count, float *pos) { wrap_all(count, pos); };
constexpr auto drain = [](int64_t count, float *energy, float *vel) { drain_all(count, energy, vel); };
constexpr auto grow_old = [](int64_t count, float *age) { age_all(count, age); };

template <typename Entity> struct Workloads {
    using Grouped = Scene<Entity, true>;
    using Plain = Scene<Entity, false>;

    static void move(Job *job) {
        Grouped s{job};
        auto group = s.registry.template group<typename Grouped::Pos, typename Grouped::Vel>();
        s.fill();
        while (next_round(job)) over_pages(group.size(), advance, s.pos, s.vel);
        s.answer_with_rows();
    }

    static void frame(Job *job) {
        using Acc = Part<ACC, Vec2, true>;
        using Energy = Part<ENERGY, float, true>;
        using Age = Part<AGE, float, true>;
        Grouped s{job};
        auto &acc = s.template storage<Acc>();
        auto &energy = s.template storage<Energy>();
        auto &age = s.template storage<Age>();
        auto group = s.registry.template group<typename Grouped::Pos, typename Grouped::Vel, Acc, Energy, Age>();
        /* Reserving puts each storage's pages next to each other. */
        s.fill();
        acc.reserve(job->count), energy.reserve(job->count), age.reserve(job->count);
        for (int64_t i = 0; i < job->count; i++) {
            Body body = body_at(i);
            acc.emplace(Entity(i), body.acc), energy.emplace(Entity(i), body.energy), age.emplace(Entity(i), body.age);
        }
        while (next_round(job)) {
            over_pages(group.size(), advance, s.vel, acc);
            over_pages(group.size(), drag, s.vel);
            over_pages(group.size(), advance, s.pos, s.vel);
            over_pages(group.size(), wrap, s.pos);
            over_pages(group.size(), drain, energy, s.vel);
            over_pages(group.size(), grow_old, age);
        }
        group.each([job](auto, const auto &...parts) {
            Body body{parts.value...};
            answer_with(job, &body, sizeof body);
        });
    }

    static void spawn(Job *job) {
        Plain s{job};
        std::vector<Motion> values(job->count);
        for (int64_t i = 0; i < job->count; i++) values[i] = motion_at(i);
        while (next_round(job)) {
            s.reserve();
            for (const Motion &motion : values) s.spawn(motion);
        }
        s.answer_with_rows();
    }

    static void spawn_bulk(Job *job) {
        Plain s{job};
        std::vector<Entity> made(job->count);
        std::vector<typename Plain::Pos> pos(job->count);
        std::vector<typename Plain::Vel> vel(job->count);
        for (int64_t i = 0; i < job->count; i++) pos[i].value = motion_at(i).pos, vel[i].value = motion_at(i).vel;
        while (next_round(job)) {
            s.reserve();
            s.spawn_many(job->count, made.data(), pos.data(), vel.data());
        }
        s.answer_with_rows();
    }

    static void memory(Job *job) {
        Plain s{job};
        while (next_round(job)) s.fill();
        s.answer_with_rows();
    }

    /* Erasing from the storages by name spares the registry's walk over all of them. */
    template <bool range> static void destroy(Job *job) {
        Plain s{job};
        s.fill_reused();
        const std::vector<Entity> handles = s.shuffled_handles();
        while (next_round(job)) {
            if (range) s.registry.destroy(handles.begin(), handles.end());
            else
                for (Entity entity : handles) s.pos.erase(entity), s.vel.erase(entity), s.entities.erase(entity);
        }
        for (int64_t i = 0; i < job->count; i++)
            if (!s.registry.valid(handles[i])) answer_with(job, &i, sizeof i);
        s.answer_with_rows();
    }

    static void churn(Job *job) {
        Plain s{job};
        s.fill();
        std::vector<Entity> dead(job->count);
        std::vector<typename Plain::Pos> pos(job->count);
        std::vector<typename Plain::Vel> vel(job->count);
        while (next_round(job)) {
            int64_t count = 0;
            const Entity *owners = s.pos.data();
            auto scan = [&](int64_t size, const float *places) {
                int32_t rows[PAGE];
                for (int64_t i = 0, found = list_doomed(places, 2, size, job->round, rows); i < found; i++, count++) {
                    Motion heir = heir_of(places[2 * rows[i]], job->round);
                    dead[count] = owners[rows[i]], pos[count].value = heir.pos, vel[count].value = heir.vel;
                }
                owners += size;
            };
            over_pages(s.pos.size(), scan, s.pos);
            const Entity *first = dead.data(), *last = first + count;
            s.pos.erase(first, last), s.vel.erase(first, last), s.entities.erase(first, last);
            s.spawn_many(count, dead.data(), pos.data(), vel.data());
        }
        s.answer_with_rows();
    }

    static void lookup(Job *job) {
        Plain s{job};
        s.fill_reused();
        const std::vector<Entity> handles = s.shuffled_handles();
        std::vector<Vec2> found(job->count);
        while (next_round(job))
            for (size_t i = 0; i < handles.size(); i++) {
                if (!s.pos.contains(handles[i])) fail("a handle is stale");
                found[i] = s.pos.get(handles[i]).value;
            }
        answer_with(job, found.data(), found.size() * sizeof(Vec2));
    }

    static void toggle(Job *job) {
        Plain s{job};
        s.fill_reused();
        const std::vector<Entity> handles = s.shuffled_handles();
        auto &shields = s.template storage<Part<SHIELD, float, false>>();
        auto add_and_remove = [&](int64_t added, int64_t removed) {
            for (int64_t i = 0; i < added; i++) shields.emplace(handles[i], float(i));
            for (int64_t i = 0; i < removed; i++) shields.erase(handles[i]);
        };
        int64_t count = toggled_of(job->count);
        while (next_round(job)) add_and_remove(count, count);
        add_and_remove(count, count / 2);
        for (const auto &shield : shields) answer_with(job, &shield.value, sizeof shield.value);
    }

    /* EnTT has no tables to move between: an entity just loses the component, and gets it back. */
    static void change_table(Job *job) {
        Plain s{job};
        s.fill_reused();
        const std::vector<Entity> handles = s.shuffled_handles();
        int64_t count = toggled_of(job->count);
        while (next_round(job)) {
            for (int64_t i = 0; i < count; i++) s.vel.erase(handles[i]);
            for (int64_t i = 0; i < count; i++) s.vel.emplace(handles[i], Vec2{});
        }
        s.answer_with_rows();
    }

    template <typename AnyScene> static void fill_and_tag(AnyScene &s) {
        s.fill();
        for (int64_t i = 0; i < s.job->count; i++)
            if (is_tagged(i, s.job->percent)) s.registry.template emplace<Tag>(Entity(i));
    }

    static void filter_view(Job *job) {
        Plain s{job};
        fill_and_tag(s);
        auto view = s.registry.template view<Tag, typename Plain::Pos, const typename Plain::Vel>();
        while (next_round(job))
            view.each([](auto &pos, const auto &vel) {
                pos.value = {advanced(pos.value.x, vel.value.x), advanced(pos.value.y, vel.value.y)};
            });
        s.answer_with_rows();
    }

    static void filter_group(Job *job) {
        Grouped s{job};
        fill_and_tag(s);
        auto group = s.registry.template group<typename Grouped::Pos, typename Grouped::Vel, Tag>();
        while (next_round(job)) over_pages(group.size(), advance, s.pos, s.vel);
        s.answer_with_rows();
    }
};

/* A std::vector as a component. */
struct Walkers {
    using Path = Part<PATH, std::vector<int32_t>, false>;

    entt::registry registry{};
    entt::registry::storage_for_type<Path> &paths = registry.storage<Path>();

    void fill(int64_t count) {
        paths.reserve(count);
        for (int64_t i = 0; i < count; i++) paths.emplace(registry.create());
    }

    std::vector<int32_t> &path_of(int64_t index) {
        if (!paths.contains(entt::entity(index))) fail("a handle is stale");
        return paths.get(entt::entity(index)).value;
    }

    uint32_t pop(int64_t index) {
        std::vector<int32_t> &path = path_of(index);
        if (path.empty()) fail("a list is empty");
        int32_t last = path.back();
        path.pop_back();
        return uint32_t(last);
    }
};

void list_push_pop(Job *job) {
    Walkers walkers;
    walkers.fill(job->count);
    const int32_t *order = shuffled(job->count);
    uint32_t popped = 0;
    while (next_round(job)) {
        for (int32_t step = 0; step < LIST_PUSHES; step++)
            for (int64_t i = 0; i < job->count; i++) walkers.path_of(order[i]).push_back(element_at(i, step));
        for (int32_t step = 0; step < LIST_PUSHES; step++)
            for (int64_t i = 0; i < job->count; i++) popped = folded(popped, walkers.pop(order[i]));
    }
    answer_with(job, &popped, sizeof popped);
}

void list_memory(Job *job) {
    Walkers walkers;
    uint32_t popped = 0;
    while (next_round(job)) {
        walkers.fill(job->count);
        for (int32_t step = 0; step < LIST_PEAK; step++)
            for (int64_t i = 0; i < job->count; i++) walkers.path_of(i).push_back(element_at(i, step));
        for (int32_t step = LIST_PEAK; step > LIST_LEFT; step--)
            for (int64_t i = 0; i < job->count; i++) popped = folded(popped, walkers.pop(i));
    }
    answer_with(job, &popped, sizeof popped);
}

enum class Moves { NONE, THEN_SORT, SORT_IF_NEEDED };

/* A group in which parents come first. A node knows its parent, but there are no lists of children to keep. */
template <Moves moves> void tree(Job *job) {
    struct Node {
        entt::entity parent;
        int32_t depth;
    };
    using Local = Part<LOCAL, Vec2, true>;
    using World = Part<WORLD, Vec2, true>;
    entt::registry registry;
    auto &nodes = registry.storage<Node>();
    auto &local = registry.storage<Local>();
    auto &world = registry.storage<World>();
    auto group = registry.group<Node, Local, World>();
    nodes.reserve(job->count), local.reserve(job->count), world.reserve(job->count);
    for (int64_t i = 0; i < job->count; i++) {
        entt::entity entity = registry.create(), parent = entt::entity(parent_at(i));
        nodes.emplace(entity, i ? Node{parent, nodes.get(parent).depth + 1} : Node{entt::null, 0});
        local.emplace(entity, offset_at(i)), world.emplace(entity);
    }
    while (next_round(job)) {
        bool sorts = moves == Moves::THEN_SORT;
        for (int64_t i = 0; moves != Moves::NONE && i < moves_of(job->count); i++) {
            Move move = move_at(job->count, job->round, i);
            entt::entity leaf = entt::entity(move.leaf), parent = entt::entity(move.parent);
            nodes.get(leaf) = {parent, nodes.get(parent).depth + 1};
            sorts |= nodes.index(leaf) < nodes.index(parent);
        }
        /* Its order runs from the back of the storage, and the loop below from the front. */
        if (sorts) group.template sort<Node>([](const Node &a, const Node &b) { return a.depth > b.depth; });
        for (int64_t first = 0; first < job->count; first += PAGE) {
            const Node *node = nodes.raw()[first / PAGE];
            const Local *offset = local.raw()[first / PAGE];
            World *place = world.raw()[first / PAGE];
            for (int64_t i = 0, count = at_most(job->count - first, PAGE); i < count; i++) {
                Vec2 above = node[i].depth ? world.get(node[i].parent).value : Vec2{};
                place[i].value = {above.x + offset[i].value.x, above.y + offset[i].value.y};
            }
        }
    }
    for (const World &place : world) answer_with(job, &place, sizeof place);
}

using Narrow = Workloads<entt::entity>;
using Wide = Workloads<WideEntity>;

template <void (*narrow)(Job *), void (*wide)(Job *) = nullptr> void by_size(Job *job) {
    void (*run)(Job *) = job->count <= MOST_NARROW ? narrow : wide;
    if (!run) fail("this workload uses EnTT's default identifiers; try at most 1m entities");
    run(job);
}

} // namespace

int main(int argc, char **argv) {
    static const Entry entries[] = {{"move", by_size<Narrow::move, Wide::move>},
                                    {"frame", by_size<Narrow::frame, Wide::frame>},
                                    {"memory", by_size<Narrow::memory, Wide::memory>},
                                    {"spawn", by_size<Narrow::spawn>},
                                    {"spawn-bulk", by_size<Narrow::spawn_bulk>},
                                    {"destroy:range", by_size<Narrow::destroy<true>>},
                                    {"destroy:each", by_size<Narrow::destroy<false>>},
                                    {"churn", by_size<Narrow::churn>},
                                    {"lookup", by_size<Narrow::lookup>},
                                    {"toggle", by_size<Narrow::toggle>},
                                    {"change-table", by_size<Narrow::change_table>},
                                    {"list-push-pop", by_size<list_push_pop>},
                                    {"list-memory", by_size<list_memory>},
                                    {"filter-50:view", by_size<Narrow::filter_view>},
                                    {"filter-50:group", by_size<Narrow::filter_group>},
                                    {"filter-1:view", by_size<Narrow::filter_view>},
                                    {"filter-1:group", by_size<Narrow::filter_group>},
                                    {"tree", by_size<tree<Moves::NONE>>},
                                    {"reparent:sort", by_size<tree<Moves::THEN_SORT>>},
                                    {"reparent:sort-if-needed", by_size<tree<Moves::SORT_IF_NEEDED>>},
                                    {nullptr, nullptr}};
    return run_contestant(argc, argv, entries);
}

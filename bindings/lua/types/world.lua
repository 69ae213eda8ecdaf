---@meta tickwork
-- Worlds, systems, rows and entities. docs/reference/lua.md has the rules.
-- luacheck: no unused

---By component, `{ pos = { x = 1 }, hungry = true }`, or by field, `{ ["pos.x"] = 1 }`.
---@alias tw.Values table<string, any>
---The fields of one component, by name. An array is indexed from 1, a list is a tw.List, and an enum a string.
---@alias tw.Fields table<string, any>

---@class tw.WorldDesc
---@field seed? integer
---@field hz? number ticks a second; 60 by default
---@field threads? integer
---@field isa? "auto"|"scalar"|"avx2"|"avx512"|"neon"
---@field checked? boolean
---@field memory_limit? integer bytes; the default follows the machine

---@class tw.TableDesc
---@field name string
---@field components? string what every row has
---@field policy? "recycle"|"append"|"scratch"|"constant"
---@field keep? integer|"all" the ticks that a log keeps in memory; all by default
---@field optional? string what a row may have
---@field capacity? integer
---@field when_full? "grow"|"refuse"|"evict"
---@field evict_by? string
---@field never_reuse? boolean
---@field sort_by? string
---@field sort_every? integer
---@field random_key? string a u64 field that, unless it is 0, is the key of the entity's random numbers

---@class tw.TemplateDesc
---@field name string
---@field table? string by default its base's
---@field base? string a template whose values it has, but for those that it gives
---@field values? table|string as for a spawn; `false` takes away a base's component. Or like "life.left=5 hungry".
---@field children? tw.TemplateChild[] by default its base's
---@field replace? boolean it takes the place of the template of this name

---@class tw.TemplateChild
---@field name string of its template
---@field link string its entity field that gets the parent
---@field count? integer

---@class tw.ObserverDesc
---@field name string of the new log
---@field table string
---@field event "spawned"|"died"|"changed"|"moved_in"|"moved_out"
---@field column? string for "changed"
---@field copy? string components to copy into the log
---@field keep? integer|"all" 1 by default
---@field stamp? boolean adds the field `stamp.tick`

---@class tw.GridDesc
---@field name string
---@field table string
---@field position? string "pos" by default
---@field wrap? boolean|boolean[] all axes, or each
---@field origin? number[]
---@field extent? number[]
---@field cell? number
---@field with? string it has only the rows with all of these components
---@field without? string and with none of these
---@field layers? string an unsigned field, whose bits are what a search's `mask` chooses among

---@class tw.RegionsDesc
---@field along integer[] how many regions lie on each axis
---@field extent number[]
---@field reach number how far past its region's border an entity may step, search or follow a reference
---@field origin? number[]
---@field wrap? boolean|boolean[] all axes, or each
---@field position? string "pos" by default
---@field logs? string the logs and scratch tables that regions fill

---@class tw.RegionsAbout
---@field count integer
---@field along integer[]
---@field rank integer
---@field ranks integer
---@field first integer this rank has the regions from `first` up to `end`
---@field end integer

---@class tw.Region
---@field index integer from 0, along x first
---@field count integer of regions; 1 if the call is for the whole world
---@field low number[] x, y and z
---@field high number[]

---@class tw.SystemDesc
---@field name string
---@field run fun(b: tw.Batch) called once for each of its tables
---@field tables? string by default, every recycle table that lists the components of `reads` and `writes`
---@field reads? string
---@field writes? string
---@field looks_up? string
---@field adds? string fields to sum, or "min(field)", "max(field)", "wrap(field)" or "has(component)"
---@field claims? string
---@field emits? string
---@field spawns? string
---@field destroys? string
---@field moves? string the tables that entities may leave or enter
---@field clones? string
---@field after? string
---@field before? string
---@field takes_over? string
---@field in_phase? string
---@field replace? boolean it takes the place of the system of this name, if there is one
---@field every? integer
---@field phase? integer
---@field unsaved? string Lua variables whose old values the run does not depend on
---@field in_regions? boolean in a split world it runs for each region, though none of its tables is split

---@class tw.InspectorDesc
---@field name string
---@field run fun(b: tw.Batch) called once for each of its tables, or once if it has none
---@field tables? string
---@field after? string
---@field before? string
---@field in_phase? string
---@field replace? boolean
---@field every? integer
---@field phase? integer
---@field unsaved? string
---@field in_regions? boolean in a split world it runs for each region, though none of its tables is split

---@class tw.PhaseDesc
---@field name string
---@field after? string a phase, to put this one right after
---@field before? string or right before

---@class tw.QueryDesc
---@field run fun(b: tw.Batch) called for each batch of matching rows; once, with no rows, if nothing else is given
---@field tables? string
---@field with? string
---@field without? string

---@class tw.LoadDesc
---@field path string
---@field tick? integer of a recording: this tick, which is replayed to if it is no keyframe; or -1 for its last
---@field renames? string "old=new ..."
---@field allow_loss? string
---@field seed? integer in place of the file's

---@class tw.RecordDesc
---@field path string
---@field keyframe_every? integer

---@class tw.ReplayDesc
---@field path string
---@field start? integer the last keyframe up to this tick; the first by default
---@field to? integer the end by default

---@class tw.SelectOptions
---@field order? string only in a system: "shuffled", "row", or a field, as in "life.energy" or "-life.energy"
---@field shuffled? boolean
---@field parents_first? string only in a system: a tree, whose order to follow
---@field children_first? string the same
---@field table? string only between ticks: one table, of any policy

---@class tw.Snapshot

---A weak reference. `e.pos` is its fields or nil, and a tag is a boolean; assign to attach or detach.
---@class tw.Entity
---@field [string] any
local Entity = {}

---The one use of a dead entity that does not raise.
---@return boolean
function Entity:alive() end

function Entity:destroy() end

---@return string name
function Entity:table() end

---@return integer handle
function Entity:bits() end

---The current row of a select, with the components of its pattern. It is one object, which moves.
---@class tw.Row
---@field [string] any
local Row = {}

---@return tw.Entity entity which may be kept
function Row:entity() end

---@return integer number from 1
function Row:row() end

---@return boolean
function Row:alive() end

function Row:destroy() end

---@class tw.Batch
---@field dt number
---@field tick integer
---@field time number when this tick starts, in seconds
---@field count integer rows
---@field table string?
---@field region tw.Region unless a component has this name
local Batch = {}

---@param pattern string such as "pos:update vel:in shield?in hungry:absent"
---@param options? tw.SelectOptions
---@return fun(): tw.Row?
function Batch:select(pattern, options) end

---Calls `f` with the `in` and `update` values of each row. It returns the `out` and `update` ones; nil keeps a value.
---@param pattern string
---@param f function
---@param options? tw.SelectOptions
function Batch:each(pattern, f, options) end

---@param name string a table or template
---@param values? tw.Values
---@return tw.Entity? entity nil if a full table refused it
function Batch:spawn(name, values) end

---@param name string a log or a scratch table
---@param values? tw.Values
function Batch:emit(name, values) end

---@param entity tw.Entity|tw.Row
---@return boolean killed whether this call was the kill
function Batch:destroy(entity) end

---Who holds `target` in an indexed field, by table and then by row. It needs `looks_up`.
---@param field string such as "gun.target"
---@param target tw.Entity|tw.Row
---@return tw.Entity[]
function Batch:referrers(field, target) end

---@param field string
---@param target tw.Entity|tw.Row
---@return integer
function Batch:count_referrers(field, target) end

---@param field string
---@param entity tw.Entity|tw.Row
---@param value number
---@overload fun(self: tw.Batch, resource_field: string, value: number)
function Batch:add(field, entity, value) end

---@param component string
---@param entity tw.Entity|tw.Row
---@param fields? tw.Fields
function Batch:attach(component, entity, fields) end

---@param component string
---@param entity tw.Entity|tw.Row
function Batch:detach(component, entity) end

---@param component string
---@param target tw.Entity|tw.Row
---@param claimant tw.Entity|tw.Row
---@param key number the lowest wins
function Batch:claim(component, target, claimant, key) end

---In [0, 1). With a draw it is the same for the same seed, tick, system, table and key; without, each call is new.
---@param key tw.Entity|tw.Row|integer
---@param draw? integer
---@return number
function Batch:random(key, draw) end

---Fails the tick, even inside `pcall`.
---@param message string
function Batch:fail(message) end

---@class tw.World
local World = {}

---@param name string
---@param fields? string such as "x:f32 slots:u8[4] steps:i32[] mood:enum(calm,angry) state:lua"; none makes a tag
function World:component(name, fields) end

---Defines a resource, or without `fields` finds one.
---@param name string
---@param fields? string
---@return tw.Fields
function World:resource(name, fields) end

---@param desc tw.TableDesc
function World:table(desc) end

---Defines the list that fields of the type `member(list)` hold, or gives it other members. Without `names`, it
---gives a copy of those that the list has.
---@param list string
---@param names string[]|table<string, any> the names, or a table that has them as its keys
---@overload fun(self, list: string): string[]
function World:members(list, names) end

---Gives a table more components, at the cost of the new columns alone. Its rows get the defaults of `components`.
---@param name string
---@param desc { components?: string, optional?: string }
function World:extend(name, desc) end

---@param desc tw.TemplateDesc
function World:template(desc) end

---Defines or replaces templates that are given as data, in any order of bases and children.
---@param templates table<string, { table?: string, base?: string, values?: table, children?: tw.TemplateChild[] }>
function World:templates(templates) end

---@param desc tw.ObserverDesc
function World:observer(desc) end

---@param desc tw.GridDesc
function World:grid(desc) end

---Cuts space into regions, which run on any threads and ranks with the same hash.
---@param desc tw.RegionsDesc
function World:regions(desc) end

---@return tw.RegionsAbout
function World:regions_about() end

---@param desc tw.SystemDesc
function World:system(desc) end

---A system that may read anything, and writes nothing.
---@param desc tw.InspectorDesc
function World:inspector(desc) end

---@param name string
function World:commit_point(name) end

---Names the place between the systems defined so far and the next, for any system to join with `in_phase`.
---@param desc tw.PhaseDesc
function World:phase(desc) end

---Removes a system or a commit point.
---@param name string
function World:remove_system(name) end

---The system stops running, and keeps its place, its columns and the rows of logs that it has yet to read.
---@param name string
function World:disable_system(name) end

---@param name string
function World:enable_system(name) end

---Checks the systems now, and not at the next step.
function World:build() end

---@param ticks? integer 1 by default
function World:step(ticks) end

---@return integer
function World:tick() end

---In a model's `set_up`: whether the world is to take the state of a running one, so that spawning would be wasted.
---@return boolean
function World:reloading() end

---@return integer
function World:hash() end

---In [0, 1). With a draw it is the same for the same seed, tick and key; without, each call is new.
---@param key tw.Entity|tw.Row|integer
---@param draw? integer
---@return number
function World:random(key, draw) end

---@param name string a table or template
---@param values? tw.Values
---@return tw.Entity
function World:spawn(name, values) end

---@param name string a table or template
---@param count integer
---@param values? tw.Values each is one value for all rows, a list or a column
function World:spawn_many(name, count, values) end

---@param name string a log, a scratch table or a constant table
---@param values? tw.Values
function World:emit(name, values) end

---@param name string a log, a scratch table or a constant table
---@param count integer
---@param values? tw.Values each is one value for all rows, a list or a column
function World:emit_many(name, count, values) end

---@param entity tw.Entity|tw.Row
---@return boolean killed
function World:destroy(entity) end

---Who holds `target` in an indexed field, by table and then by row. With nil, in any such field.
---@param field string? such as "gun.target"
---@param target tw.Entity|tw.Row
---@return tw.Entity[]
function World:referrers(field, target) end

---@param field string?
---@param target tw.Entity|tw.Row
---@return integer
function World:count_referrers(field, target) end

---@param entity tw.Entity|tw.Row
---@return boolean
function World:alive(entity) end

---@param table string
---@return integer
function World:rows(table) end

---@param table string
function World:sort(table) end

---@param table string
function World:clear(table) end

---@param pattern string
---@param options? tw.SelectOptions
---@return fun(): tw.Row?
function World:select(pattern, options) end

---@param pattern string
---@param f function
---@param options? tw.SelectOptions
function World:each(pattern, f, options) end

---@param desc tw.QueryDesc|fun(b: tw.Batch) a function is short for `{ run = f }`
function World:query(desc) end

---@param reuse? tw.Snapshot one to overwrite
---@return tw.Snapshot
function World:snapshot(reuse) end

---@param snapshot tw.Snapshot
---@param options? { seed: integer? } a seed in place of the snapshot's
function World:restore(snapshot, options) end

---Another seed from this tick on. A recording has it as input.
---@param seed integer
function World:reseed(seed) end

---@param ticks integer
function World:keep_ticks(ticks) end

---@param tick integer
function World:rollback(tick) end

---@return integer?
function World:oldest_tick() end

---@param path string
function World:save(path) end

---@param source string|tw.LoadDesc
function World:load(source) end

---@param desc tw.RecordDesc
function World:record(desc) end

function World:stop_recording() end

---Raises at the first tick whose hash is not the recorded one.
---@param desc tw.ReplayDesc
function World:replay(desc) end

---Frees the world now. So does the end of a `<close>` variable.
function World:close() end

---@class tickwork
---@field version string
local tw = {}

---@param desc? tw.WorldDesc
---@return tw.World
function tw.world(desc) end

return tw

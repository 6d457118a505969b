namespace a { enum Slot { first = 3 }; typedef threadgroup int shared; }
struct Out { float4 at [[position]]; half t [[user(t), flat]]; };
vertex Out corner(uint i [[vertex_id]]) { return {float4(i), [&](int x) { return x; }(1)}; }
fragment float4 shade(Out in [[stage_in]], texture2d<float> t [[texture(a::first)]])
{
    constexpr sampler s(filter::linear); /* "R\
 */ return t.sample(s, in.at.xy) + sizeof(R"x(\)x") + '\'';
}
[[mesh]] void later(mesh<Out, void, 3, 1, topology::triangle> m) {}

// The scenes in OpenGL ES on Mesa's llvmpipe, through EGL with no display. Its first row is the bottom one, so the
// vertex shaders turn the picture over.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "render/scene.h"

// clang-format off
#define FUNCTIONS(X)                                                                                                   \
    X(eglGetPlatformDisplay) X(eglInitialize) X(eglCreateContext) X(eglMakeCurrent) X(eglDestroyContext)               \
    X(glGetString) X(glCreateShader) X(glShaderSource) X(glCompileShader) X(glCreateProgram) X(glAttachShader)         \
    X(glLinkProgram) X(glUseProgram) X(glUniform1ui) X(glGetUniformLocation) X(glBindTexture) X(glTexStorage2D)        \
    X(glTexSubImage2D) X(glTexParameteri) X(glBindFramebuffer) X(glFramebufferTexture2D) X(glBindBuffer)               \
    X(glBufferData) X(glVertexAttribPointer) X(glEnableVertexAttribArray) X(glViewport) X(glEnable) X(glDisable)       \
    X(glBlendFunc) X(glClearColor) X(glClear) X(glDrawArrays) X(glFinish) X(glReadPixels) X(glGetError)
// clang-format on

struct llvmpipe {
    const scene *scene;
    EGLDisplay display;
    EGLContext context;
#define X(name) __typeof__(&(name)) name; // NOLINT(bugprone-macro-parentheses): it declares a member.
    FUNCTIONS(X)
#undef X
};

#define GLSL(...) "#version 300 es\nprecision highp float; precision highp int;" #__VA_ARGS__

// clang-format off
static const char *const filter_shaders[] = {
    GLSL(out vec2 uv;
         void main() { uv = vec2(gl_VertexID % 2, gl_VertexID / 2); gl_Position = vec4(2.0 * uv - 1.0, 0, 1); }),
    GLSL(uniform highp sampler2D source; in vec2 uv; out vec4 result;
         void main() {
             const vec2 step = vec2(1.0 / 3840.0, 1.0 / 2160.0);
             result = 3.0 * texture(source, uv) -
                      0.5 * (texture(source, uv - vec2(step.x, 0)) + texture(source, uv + vec2(step.x, 0)) +
                             texture(source, uv - vec2(0, step.y)) + texture(source, uv + vec2(0, step.y)));
         })};

static const char *const colored_shaders[] = {
    GLSL(layout(location = 0) in vec3 position; layout(location = 1) in vec4 own; out vec4 color;
         void main() {
             gl_Position = vec4(position.x, -position.y, 2.0 * position.z - 1.0, 1); gl_PointSize = 3.0; color = own;
         }),
    GLSL(in vec4 color; out vec4 result; void main() { result = color; })};

static const char *const region_shaders[] = {
    GLSL(uniform uint busy_percent;
         void main() {
             uint number = uint(gl_VertexID) / 6u, corner = uint(gl_VertexID) % 6u;
             vec2 unit = vec2(number % 128u + (0x32u >> corner & 1u), number / 128u + (0x2Cu >> corner & 1u)) / 128.0;
             bool is_busy = (number * 2654435761u >> 16) % 100u < busy_percent;
             gl_Position = vec4(2.0 * unit - 1.0, is_busy ? 0.0 : 3.0, 1);
         }),
    GLSL(out vec4 result; void main() { result = vec4(fract(gl_FragCoord.xy / 128.0), 0.25, 1); })};
// clang-format on

static bool connect(llvmpipe *gl)
{
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    setenv("GALLIUM_DRIVER", "llvmpipe", 1);
    void *library = dlopen("libEGL.so.1", RTLD_NOW);
    __typeof__(&eglGetProcAddress) find = library ? (__typeof__(find))dlsym(library, "eglGetProcAddress") : NULL;
    bool complete = find;
#define X(name) complete = complete && (gl->name = (__typeof__(gl->name))find(#name));
    FUNCTIONS(X)
#undef X
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    return complete && (gl->display = gl->eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL)) &&
           gl->eglInitialize(gl->display, NULL, NULL) &&
           (gl->context = gl->eglCreateContext(gl->display, NULL, NULL, version)) &&
           gl->eglMakeCurrent(gl->display, NULL, NULL, gl->context) &&
           strstr((const char *)gl->glGetString(GL_RENDERER), "llvmpipe");
}

static void use_shaders(const llvmpipe *gl, const char *const *sources)
{
    GLuint program = gl->glCreateProgram();
    for (int i = 0; i < 2; i++) {
        GLuint shader = gl->glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        gl->glShaderSource(shader, 1, &sources[i], NULL);
        gl->glCompileShader(shader);
        gl->glAttachShader(program, shader);
    }
    gl->glLinkProgram(program);
    gl->glUseProgram(program);
    gl->glUniform1ui(gl->glGetUniformLocation(program, "busy_percent"), gl->scene->busy_percent);
}

// OpenGL ES lets a program choose its objects' names.
static void add_texture(const llvmpipe *gl, GLuint name, GLenum format, GLenum attachment)
{
    gl->glBindTexture(GL_TEXTURE_2D, name);
    gl->glTexStorage2D(GL_TEXTURE_2D, 1, format, (GLsizei)gl->scene->width, (GLsizei)gl->scene->height);
    gl->glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl->glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    gl->glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    gl->glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    if (attachment)
        gl->glFramebufferTexture2D(GL_FRAMEBUFFER, attachment, GL_TEXTURE_2D, name, 0);
}

static void add_vertices(const llvmpipe *gl)
{
    const scene *s = gl->scene;
    gl->glBindBuffer(GL_ARRAY_BUFFER, 1);
    gl->glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(s->vertex_count * sizeof(scene_vertex)), s->data, GL_STATIC_DRAW);
    gl->glVertexAttribPointer(0, 3, GL_FLOAT, false, sizeof(scene_vertex), NULL);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer.
    gl->glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, true, sizeof(scene_vertex),
                              (void *)offsetof(scene_vertex, color));
    gl->glEnableVertexAttribArray(0);
    gl->glEnableVertexAttribArray(1);
    gl->glEnable(s->kind == SCENE_POINTS ? GL_BLEND : GL_DEPTH_TEST);
    gl->glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    if (s->kind == SCENE_TRIANGLES)
        add_texture(gl, 2, GL_DEPTH_COMPONENT32F, GL_DEPTH_ATTACHMENT);
}

llvmpipe *llvmpipe_open(const scene *s)
{
    llvmpipe *gl = bench_allocate(sizeof *gl);
    gl->scene = s;
    if (!connect(gl)) {
        bench_note("%s: llvmpipe is absent; it needs libegl1 and libgl1-mesa-dri", s->name);
        llvmpipe_close(gl);
        return NULL;
    }
    gl->glBindFramebuffer(GL_FRAMEBUFFER, 1);
    add_texture(gl, 1, GL_RGBA8, GL_COLOR_ATTACHMENT0);
    gl->glViewport(0, 0, (GLsizei)s->width, (GLsizei)s->height);
    gl->glDisable(GL_DITHER);
    gl->glClearColor(0, 0, 0, s->kind != SCENE_REGIONS);
    gl->glClear(GL_COLOR_BUFFER_BIT);
    use_shaders(gl, s->kind == SCENE_FILTER    ? filter_shaders
                    : s->kind == SCENE_REGIONS ? region_shaders
                                               : colored_shaders);
    if (s->kind == SCENE_FILTER) {
        add_texture(gl, 2, GL_RGBA8, 0);
        gl->glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, (GLsizei)s->width, (GLsizei)s->height, GL_RGBA, GL_UNSIGNED_BYTE,
                            s->data);
    } else if (s->kind != SCENE_REGIONS) {
        add_vertices(gl);
    }
    return gl;
}

// Each frame is finished, or it might drop those that the next one hides.
double llvmpipe_draw(void *peer, size_t repeats)
{
    const llvmpipe *gl = peer;
    const scene *s = gl->scene;
    const double start = tbc_now();
    for (size_t i = 0; i < repeats; i++) {
        if (s->kind == SCENE_TRIANGLES || s->kind == SCENE_POINTS)
            gl->glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        gl->glDrawArrays(s->kind == SCENE_FILTER   ? GL_TRIANGLE_STRIP
                         : s->kind == SCENE_POINTS ? GL_POINTS
                                                   : GL_TRIANGLES,
                         0, (GLsizei)s->vertex_count);
        gl->glFinish();
    }
    return gl->glGetError() == GL_NO_ERROR ? tbc_now() - start : -1;
}

void llvmpipe_read(const llvmpipe *peer, uint32_t rows, void *rgba)
{
    peer->glReadPixels(0, 0, (GLsizei)peer->scene->width, (GLsizei)rows, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
}

void llvmpipe_close(llvmpipe *peer)
{
    if (peer && peer->context) {
        peer->eglMakeCurrent(peer->display, NULL, NULL, NULL);
        peer->eglDestroyContext(peer->display, peer->context);
    }
    free(peer);
}
